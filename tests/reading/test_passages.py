import random
from statistics import mean

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conspect.reading.passages import split_passages
from conspect.records import Document, Extent

WORDS = ["river", "of", "stones", "a", "mountain", "runs", "the", "beneath", "in", "evening"]


def prose(words, seed=0):
    draw = random.Random(seed)
    sentences = (" ".join(draw.choices(WORDS, k=10)).capitalize() for _ in range(words // 10))
    return ". ".join(sentences) + "."


def paragraphs(count, words=50):
    return "\n\n".join(prose(words, seed) for seed in range(count))


def test_headings_give_paths_and_bare_ones_join_what_follows(read, passages):
    source = f"# A\n\n## B\n\nShort.\n\n## C\n\n{prose(60)}\n\n### D\n\nText.\n\n# E\n\nEnd."
    found = passages(*read("a.md", source))
    assert [heading for heading, *_ in found] == ["A > B", "A > C", "A > C > D", "E"]
    assert found[0][2] == "# A\n\n## B\n\nShort."


@pytest.mark.parametrize("text", [paragraphs(61), prose(3050), "word " * 3050])
def test_long_text_is_cut_evenly_at_about_200_words(passages, text):
    found = [text for *_, text in passages(Document("a", text))]
    sizes = [len(each.split()) for each in found]
    assert 170 <= mean(sizes) <= 220
    assert 100 <= min(sizes) <= max(sizes) <= 310
    assert all(each.endswith((".", "word")) for each in found)


@pytest.mark.parametrize("before", range(1, 6))
@pytest.mark.parametrize(
    "block",
    [
        "Like so:\n\n```c\n" + "int total = Count(a, b). Next;\n\n" * 45 + "```",
        "$$\n" + "x + y = z. Q + r\n\n" * 50 + "$$",
        "\\begin{align}\n" + "x + y = z. Q + r\n\n" * 50 + "\\end{align}",
        "Like so::\n\n" + "\n\n".join(["    total = count(a, b)"] * 25),
    ],
    ids=["fence", "dollars", "align", "indented"],
)
def test_code_and_formulas_stay_whole(passages, block, before):
    document = Document("a", f"{paragraphs(before)}\n\n{block}\n\n{paragraphs(6)}")
    assert any(block in text for *_, text in passages(document))


def test_a_worked_example_stays_whole(read, passages):
    assert len(passages(*read("a.md", f"# Worked example\n\n{paragraphs(8)}"))) == 1
    assert len(passages(*read("a.md", f"# History\n\n{paragraphs(8)}"))) == 2


def test_an_endless_listing_is_cut_between_lines(passages):
    found = passages(Document("a", "```\n" + "total = total + one;\n" * 2000 + "```"))
    assert max(len(text.split()) for *_, text in found) <= 320
    assert all(text.endswith((";", "```")) for *_, text in found)


@pytest.mark.parametrize("unit", ["word ", "x", "数据库系统。"])
def test_two_million_characters_on_one_line(passages, unit):
    found = passages(Document("a", unit * (2_000_000 // len(unit)) + " zebra"))
    assert found[-1][2].endswith("zebra")
    assert max(len(text) for *_, text in found) <= 2500


def test_a_record_with_only_a_title_has_one_empty_passage():
    assert split_passages(Document("a", " \n", title="T")) == [Extent(0, 0, "", None)]


def test_form_feeds_part_the_pages_of_plain_text(read, passages):
    assert passages(*read("a.txt", "One.\fTwo.\f\fFour.")) == [
        ("", 1, "One."),
        ("", 2, "Two."),
        ("", 4, "Four."),
    ]


PIECES = [
    *("\n", "\n\n", " ", "\t", "\f", ":", ". ", "# A\n", "## B", "===\n", "---\n", "Title\n"),
    *("```", "```{note}\n", "~~~\n", "$$", "\\[", "\\]", "<pre>", "</pre>", "<h1>", "<table>"),
    *("\\section{", "}", "&#xD800;", "数据", "\u00a0", "x" * 400, prose(40), paragraphs(3)),
]


@settings(max_examples=250)
@given(
    st.sampled_from(["md", "rst", "txt", "html", "tex"]),
    st.lists(st.sampled_from(PIECES), min_size=10),
)
def test_passages_cover_the_text_once_and_in_order(read, suffix, pieces):
    (document,) = read(f"a.{suffix}", "".join(pieces))
    if not isinstance(document, Document):
        assert document.cause == "empty"
        return
    document.text.encode()
    at = 0
    for start, end, *_ in split_passages(document):
        assert at <= start < end <= start + 6000
        assert not document.text[at:start].strip()
        assert document.text[start:end] == document.text[start:end].strip()
        at = end
    assert not document.text[at:].strip()
