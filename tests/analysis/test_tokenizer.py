from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from conspect.language.sentences import split_sentences
from conspect.language.tokenizer import tokenize


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("I can't, and she won’t.", "I|ca|n't|,|and|she|wo|n’t|."),
        ("It's the firms' and Ann's", "It|'s|the|firms|'|and|Ann|'s"),
        ("We cannot, DON'T ask", "We|can|not|,|DO|N'T|ask"),
        ("Dr. O'Neil of the U.S. left, etc.", "Dr.|O'Neil|of|the|U.S.|left|,|etc|."),
        ("a long-run, non-profit e-mail", "a|long|-|run|,|non-profit|e-mail"),
        ("$1,200.50 (15%) at 10:30pm", "$|1,200.50|(|15|%|)|at|10:30|pm"),
        ("$5 or $6", "$|5|or|$|6"),
        ("C++ and C# use max_len in v1.0.21", "C++|and|C#|use|max_len|in|v1.0.21"),
        (
            "See https://a.example/x?y=1, or b@c.example.",
            "See|https://a.example/x?y=1|,|or|b@c.example|.",
        ),
        ("Call `f(a, b)` when $x > 1$.", "Call|`f(a, b)`|when|$x > 1$|."),
        ("A **bold** [link](a.md) <em>here</em>", "A|bold|link|here"),
        ('A _bold word_, _"said"_ __init__ _x', 'A|bold|word|,|"|said|"|__init__|_x'),
        ("They said\n> > so if x is\n> 5", "They|said|so|if|x|is|>|5"),
        ("2 * 3 -- wait... what?!", "2|*|3|--|wait|...|what|?!"),
        ("o\u0301rga\u0303os \x1b数据库", "o\u0301rga\u0303os|数据库"),
    ],
)
def test_words_are_cut_as_in_the_treebanks(text, expected):
    assert "|".join(text[start:end] for start, end in tokenize(text)) == expected


WRAPPED = "The committee met on Monday and decided that the new rules of\nAcme Corporation stand."


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("It rained. Did it? Yes!", ["It rained.", "Did it?", "Yes!"]),
        ("the bomb went off. nobody was hurt.", ["the bomb went off.", "nobody was hurt."]),
        ("THE BOMB WENT OFF. GEN. DIAZ LEFT.", ["THE BOMB WENT OFF.", "GEN. DIAZ LEFT."]),
        ("Mr. J. Smith read Fig. 3, e.g. Part A.", ["Mr. J. Smith read Fig. 3, e.g. Part A."]),
        ("He left the U.S. The U.S. Army stayed.", ["He left the U.S.", "The U.S. Army stayed."]),
        ('"Why?" she asked. "Go." He went.', ['"Why?" she asked.', '"Go."', "He went."]),
        ("It costs 3.50 now.[2] Pay it.", ["It costs 3.50 now.[2]", "Pay it."]),
        ("It rained.⁶⁴ Rivers rose.", ["It rained.⁶⁴", "Rivers rose."]),
        ("#. Save it.\n#. Quit.", ["Save it.", "Quit."]),
        ("Call the panic! macro. Then stop.", ["Call the panic! macro.", "Then stop."]),
        ("Indexes help.. Users agree..", ["Indexes help..", "Users agree.."]),
        ("Count 1 .. N, or wait... Monday came.", ["Count 1 .. N, or wait... Monday came."]),
        ("Abstract Recent work is slow.", ["Abstract", "Recent work is slow."]),
        ("Abstract—Graph Networks learn.", ["Abstract", "Graph Networks learn."]),
        ("Abstract Syntax Trees hold code.", ["Abstract Syntax Trees hold code."]),
        ("Abstract Factory is a pattern.", ["Abstract Factory is a pattern."]),
        ("Type a dot (.) and a name.", ["Type a dot (.) and a name."]),
        ('"was it late? (yes) it was.', ['"was it late?', "(yes) it was."]),
        ("it works! try it? yes", ["it works!", "try it?", "yes"]),
        ("Add it to x. Then stop.", ["Add it to x.", "Then stop."]),
        (
            "# Loops\nthey repeat\n- for\n2. while\n• do",
            ["Loops", "they repeat", "for", "while", "do"],
        ),
        ("Loops\r\n=====\r\nThey repeat.\r\n\r\nOften", ["Loops", "They repeat.", "Often"]),
        ("Summary\nPrices rose\nWages fell", ["Summary", "Prices rose", "Wages fell"]),
        (WRAPPED, [WRAPPED]),
        (
            "| Name | Use |\n|---|:-:|\n| int | Counts things |",
            ["Name", "Use", "int", "Counts things"],
        ),
        ("Try:\n```c\nint a. b;\n```\nIt works.", ["Try:", "It works."]),
        ("```{note}\nRead it.\n```\nMore.\n```\nx = 1\n```", ["Read it.", "More."]),
        (
            "```\nA fence that never closes hides nothing.",
            ["A fence that never closes hides nothing."],
        ),
        ("Title\n~~~~\nText.\n\nNext\n~~~~\nMore.", ["Title", "Text.", "Next", "More."]),
        (" \n\n ", []),
    ],
)
def test_sentences_end_where_a_reader_ends_them(text, expected):
    assert [text[start:end] for start, end in split_sentences(text)] == expected


@given(st.text(st.sampled_from(list("ab Z1.?'\"\n\n*`$#|-()[]:é\t\r"))) | st.text())
def test_sentences_and_tokens_are_ordered_and_trimmed(text):
    sentences = split_sentences(text)
    tokens = [token for sentence in sentences for token in tokenize(text, *sentence)]
    for spans in (sentences, tokens):
        assert all(left[1] <= right[0] for left, right in pairwise(spans))
        assert all(text[start:end] == text[start:end].strip() != "" for start, end in spans)


@given(st.text(st.sampled_from(list("ab Z1.?',-\n"))))
def test_no_capital_of_plain_text_is_lost(text):
    tokens = [token for sentence in split_sentences(text) for token in tokenize(text, *sentence)]
    assert sum(text[start:end].count("Z") for start, end in tokens) == text.count("Z")


@pytest.mark.parametrize("unit", [".", "a.", "1.", "1,", "[", "`", "$a ", " ", "!\n", "```\n", "|"])
def test_repetitive_text_takes_linear_time(unit):
    text = "x" + unit * 40_000 + " end"
    start, end = tokenize(text, *split_sentences(text)[-1])[-1]
    assert text[start:end] == "end"
