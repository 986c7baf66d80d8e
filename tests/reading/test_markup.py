import json

import pytest

ABSTRACT = "We count the moths that come to a lamp in one summer."


def outline(document):
    for start, _, title in document.headings:
        assert title in document.text[start : start + 2 * len(title) + 12].replace("`", "")
    return [(heading.level, heading.title) for heading in document.headings]


def test_markdown_headings_are_not_found_in_code(read):
    source = "Top\n===\n\n```sh\n# a comment\n```\n\n## The `for` loop ##\n\ntext\n\n---\n\n#tag\n"
    (document,) = read("a.md", source)
    assert outline(document) == [(1, "Top"), (2, "The for loop")]
    assert (document.title, document.text) == ("Top", source)


@pytest.mark.parametrize(
    ("source", "text"),
    [
        ("See [the guide](http://example.org/a_(b)).", "See the guide."),
        ("[![A badge](a.svg)](b) ![](data:image/png;base64,AAAA)", "A badge"),
        ("Call `table[i](x)` or table[i](x).", "Call `table[i](x)` or table[i](x)."),
        ("A <b>bold</b> <span style='x'>word</span><!-- no -->.", "A bold word."),
        (
            "Use <stdio.h>, `<b>` and <script>x</script>.",
            "Use <stdio.h>, `<b>` and <script>x</script>.",
        ),
        ("1 &lt; 2, `&lt;`\n\n    p = &pi;", "1 < 2, `&lt;`\n\n    p = &pi;"),
        ("(label)=\nAs {ref}`the figure <fig>` shows.\n{{ video }}", "As the figure shows."),
        ("```{figure} a.png\n:width: 5px\n\nA caption.\n```", "A caption."),
        ("```{code-block} c\n:linenos:\nint a;\n```", "```c\nint a;\n```"),
        ("Call `f(<br>)`, then `g`.<br>Stop.", "Call `f(<br>)`, then `g`. Stop."),
        ("````{note}\nMind [it](a).\n```\nb[i](c)\n```\n````", "Note\nMind it.\n```\nb[i](c)\n```"),
        (
            '<pre><x-run out="<b>1</b>">\nif (a &lt; b)<br>\n  f(&copy);\n</x-run></pre>',
            "```\nif (a < b)\n  f(&copy);\n```",
        ),
    ],
)
def test_markdown_loses_its_noise_and_keeps_its_code(read, source, text):
    assert read("a.md", source)[0].text.strip() == text


def test_front_matter_gives_title_and_abstract(read):
    (document,) = read("a.md", f'---\ntitle: "Moths"\nabstract: >\n  {ABSTRACT}\nx: 1\n---\nBody.')
    assert (document.title, document.metadata["abstract"]) == ("Moths", ABSTRACT)
    assert document.text == f"{ABSTRACT}\n\nBody.\n"


@pytest.mark.parametrize(
    ("name", "source"),
    [
        ("a.md", f"# Moths\n\n## Abstract\n\n{ABSTRACT}\n\n## Method\n\nA lamp."),
        ("a.md", f"**Moths**\n\n**Abstract:** {ABSTRACT}\n\nA lamp."),
        ("a.txt", f"Moths\nAn author\n\nABSTRACT\n{ABSTRACT}\n1. Introduction\nA lamp."),
        ("a.txt", f"Moths\n\nAbstract—{ABSTRACT}\nIndex Terms—moths"),
        ("a.html", f"<title>Moths</title><h2>Abstract</h2><p>{ABSTRACT}<h2>Method</h2>"),
        (
            "a.tex",
            f"\\title{{Moths}}\\begin{{document}}\\begin{{abstract}}{ABSTRACT}\\end{{abstract}}",
        ),
        (
            "a.xml",
            f"<a><article-title>Moths</article-title><abstract><p>{ABSTRACT}</p></abstract></a>",
        ),
    ],
)
def test_a_papers_title_and_abstract(read, name, source):
    (document,) = read(name, source)
    assert (document.title, document.metadata["abstract"]) == ("Moths", ABSTRACT)


def test_the_word_abstract_alone_makes_no_paper(read):
    source = (
        "Abstract Data Types\n\nAbstract classes cannot be made, but only their subclasses can."
    )
    assert "abstract" not in read("a.txt", source)[0].metadata


def test_rst_levels_follow_the_order_of_styles(read):
    source = (
        "=====\nGuide\n=====\n\nOne\n===\n\nx\n\n``two``\n-------\n\nx\n\n----\n\nThree\n=====\n"
    )
    (document,) = read("a.rst", source)
    assert outline(document) == [(1, "Guide"), (2, "One"), (3, "two"), (2, "Three")]
    assert document.text == "Guide\n\nOne\n\nx\n\ntwo\n\nx\n\nThree\n"


def test_html_gives_the_main_text(read):
    source = """<title>Site</title><style>p {}</style><nav><ul><li>Home<nav>x</nav></ul></nav>
    <main><h1>Tides</h1><p>The <b>m</b>oon
    pulls &amp; lets go.<br>Twice.<script>alert(1)</script></p><ul><li>High<li><p>Low</ul>
    <table><tr><td><pre>if (a)\n  b();</pre></table><table><tr><th>Port<td>Metres</table></main>"""
    (document,) = read("a.html", source)
    assert document.title == "Tides"
    assert document.text == (
        "Tides\n\nThe moon pulls & lets go.\nTwice.\n\n- High\n- Low\n\n"
        "```\nif (a)\n  b();\n```\n\n| Port | Metres |"
    )


def test_html_in_a_declared_code_page(read):
    source = '<meta charset="windows-1251"><p>Привет, мир</p>'.encode("cp1251")
    assert read("a.html", source)[0].text == "Привет, мир"


def test_deep_html_is_read(read):
    assert read("a.html", "<div>" * 3000 + "bottom")[0].text == "bottom"


def test_xml_sections_and_mixed_text(read, passages):
    source = (
        '<?xml version="1.0"?><book xmlns="urn:x"><title>Sea</title><chapter><title>Tides</title>'
        "<para>Caf&eacute; <em>au</em> lait.</para></chapter></book>"
    )
    assert passages(*read("a.xml", source)) == [
        ("Sea > Tides", None, "Sea\n\nTides\n\nCafé au lait.")
    ]


def test_xml_does_not_include_other_files(read, tmp_path):
    (tmp_path / "other.txt").write_text("private")
    source = f'<!DOCTYPE a [<!ENTITY x SYSTEM "{(tmp_path / "other.txt").as_uri()}">]><a>&x;</a>'
    (skipped,) = read("a.xml", source)
    assert skipped.cause == "damaged"


def test_latex_reads_as_it_is_typeset(read, passages):
    source = r"""\documentclass{article}\newcommand{\tool}{\textsc{Lamp}}
\begin{document}
\section[Short]{The \emph{first} part}\label{one}
\tool{} caught 5\% of the na\"ive moths~\cite{key}, % a remark
so $a_1 < b$.
\begin{equation}\label{e}
  E = mc^2
\end{equation}
\subsection*{Code}
\begin{itemize}\item One \item Two\end{itemize}
\begin{verbatim}
printf("%d\n", {x});
\end{verbatim}
\end{document} Notes to self."""
    assert passages(*read("a.tex", source))[0][::2] == (
        "The first part > Code",
        "The first part\n\nLamp caught 5% of the naïve moths, so $a_1 < b$.\n\n$$\nE = mc^2\n$$\n\n"
        'Code\n\n- One\n- Two\n\n```\nprintf("%d\\n", {x});\n```',
    )


def test_notebook_keeps_code_and_short_output(read):
    outputs = [
        {"output_type": "stream", "text": ["\x1b[31mred\x1b[0m\n"]},
        {"output_type": "display_data", "data": {"image/png": "AAAA", "text/plain": "<Figure>"}},
        {"output_type": "error", "ename": "ValueError", "evalue": "bad", "traceback": []},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Errors\n", "They happen."]},
        {"cell_type": "code", "source": "# no heading\nrun()", "outputs": outputs},
    ]
    (document,) = read("a.ipynb", json.dumps({"cells": cells}))
    assert outline(document) == [(1, "Errors")]
    assert document.text.endswith("```\n# no heading\nrun()\n```\n```\nred\nValueError: bad\n```\n")


def test_subtitles_become_passages_under_their_times(read, passages):
    cues = [
        f"{n + 1}\r\n00:{n:02}:05,000 --> 00:{n:02}:09,000\r\n"
        f"<i>Cue {n}</i> has\r\n{'words ' * 16}{n}.\r\n"
        for n in range(18)
    ]
    found = passages(*read("a.srt", "\r\n".join(cues)))
    assert [heading for heading, *_ in found] == ["0:00:05", "0:09:05"]
    assert found[1][2].startswith("[0:09:05]\nCue 9 has words")


def test_rolling_captions_are_said_once(read):
    source = (
        "WEBVTT\n\n01:02.000 --> 01:03.000 align:start\n<v Tutor>good<00:01:02.500><c> day</c>\n\n"
        "NOTE unspoken\n\n01:03.000 --> 01:04.000\nTutor: good day\nto you\n"
    )
    assert read("a.vtt", source)[0].text == "[0:01:02]\nTutor: good day to you"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "cp1252"])
@pytest.mark.parametrize("text", ["café", "id,text\n1,£5 x", "“Déjà vu” — 15 €\nà Noël\n"])
def test_text_in_each_encoding(read, text, encoding):
    assert read("a.txt", text.replace("\n", "\r\n").encode(encoding))[0].text == text


def test_one_stray_byte_does_not_garble_utf8(read):
    assert read("a.txt", "“Déjà vu” é".encode()[:-1])[0].text == "“Déjà vu” \ufffd"


def test_another_code_page_is_refused_and_not_garbled(read):
    (skipped,) = read("a.txt", "Привет, как дела у тебя сегодня".encode("cp1251"))
    assert "Save it as UTF-8" in skipped.message


@pytest.mark.parametrize(
    ("tab", "headings", "title"),
    [
        ("VACUUM", ["Syntax", "Description"], "VACUUM"),
        ("Moths - Notes", ["Moths", "Method"], "Moths"),
        ("Notes", ["Moths"], "Moths"),
    ],
)
def test_a_pages_first_section_is_not_its_title(read, tab, headings, title):
    body = "".join(f"<h1>{heading}</h1><p>Some words.</p>" for heading in headings)
    assert read("a.html", f"<title>{tab}</title>{body}")[0].title == title


def test_a_manuals_page_keeps_whole_sentences_and_loses_its_navigation(read):
    page = (
        '<div class="navheader"><table><tr><td>Prev</td><td>Next</td></tr></table></div>'
        "<p>The <acronym>SQL</acronym> standard has four levels.</p>"
    )
    assert read("a.html", page)[0].text.strip() == "The SQL standard has four levels."


@pytest.mark.parametrize(
    "link",
    [
        '<a id="DOCF3" href="#FOOT3"><sup>3</sup></a>',
        '<a href="#ftn.a" class="footnote"><sup class="footnote">[3]</sup></a>',
        '<a href="#fn3" class="footnote-ref" role="doc-noteref"><sup>3</sup></a>',
        '<sup class="footnote-ref"><a href="#fn3">3</a></sup>',
    ],
)
def test_a_link_to_a_footnote_is_no_exponent(read, link):
    page = f'<p>It holds 10{link} cells in a <a href="#area">cm<sup>2</sup></a>.</p><p>3. Or so.'
    assert read("a.html", page)[0].text.strip() == "It holds 10 cells in a cm².\n\n3. Or so."
