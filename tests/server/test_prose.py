from hypothesis import given
from hypothesis import strategies as st
from selectolax.lexbor import LexborHTMLParser

from conspect.server.prose import Mark, Prose

PIECES = [
    *("word", "🐘", " ", "\n", "\n\n", "\r\n", "\0", "`", "```\n", "*", "**", "# ", "- ", "1. "),
    *("> ", "|", " | ", "[a](b)", "\\*", "<script>", "</p>", '"', "&amp;"),
]
TAGS = {"p", "h2", "h3", "h4", "ul", "ol", "li", "pre", "code", "strong", "em", "mark", "span"}
TAGS |= {"blockquote", "div", "table", "tbody", "tr", "td", "body"}


@given(
    st.lists(st.sampled_from(PIECES), max_size=30).map("".join),
    st.sampled_from(["a.md", "a.txt"]),
    st.lists(st.tuples(st.integers(100, 160), st.integers(100, 160)), max_size=3),
)
def test_each_piece_stands_at_its_offset_and_no_text_becomes_a_tag(text, name, spans):
    marks = [Mark(start, end, "span", '"><b>') for start, end in spans]
    page = LexborHTMLParser(str(Prose(name, text, 100, marks, addressed=True).whole()))
    assert {node.tag for node in page.body.css("*")} <= TAGS
    for piece in page.css("[data-at]"):
        at, shown = int(piece.attributes["data-at"]) - 100, piece.text()
        assert shown == text[at : at + len(shown)].replace("\r", " ").replace("\0", " ")
    if "```" not in text:  # what follows a fence names the code's language
        assert page.body.text().count("word") == text.count("word")


def test_markdown_is_set_and_code_is_left_alone():
    text = "## Steps\n\n1. Write `a * b`.\n2. Run **it**.\n\n```c\nint *p, *q;\n\n# x\n```\n"
    assert Prose("a.md", text, marks=[Mark(13, 18, "answer")]).whole(without="Top > Steps") == (
        '<ol><li value="1"><mark class="answer">Write</mark> <code>a * b</code>.</li>'
        '<li value="2">Run <strong>it</strong>.</li></ol>'
        '<pre tabindex="0">int *p, *q;\n\n# x</pre>'
    )
    assert Prose("a.txt", "2 *3* 4").whole() == "<p>2 *3* 4</p>"
