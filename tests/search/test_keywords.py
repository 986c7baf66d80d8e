"""A stop word counts where a question mentions it as a name."""

import pytest

import conspect
from conspect.search.keywords import keywords_of

FILES = {
    "while.md": "# What is a while loop?\n\nA while loop is a loop that tests before each pass.",
    "do.md": "# Running once at least\n\nThe do-while loop is a loop that tests after each pass.",
    "for.md": "# Counting\n\nThe `for` statement is a loop that steps a counter through a range.",
    "this.md": "# Methods\n\nInside a method, `this` is the object that was called.",
    "tea.md": "# Tea\n\nWait for a while, as this tea is hot. What does a guest do for sugar?",
}


@pytest.fixture(scope="module", params=[True, False], ids=["fast", "embedded"])
def library(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("keywords")
    for name, text in FILES.items():
        (folder / name).write_text(text, "utf-8")
    with conspect.Library(tmp_path_factory.mktemp("library"), jobs=1) as made:
        made.index(folder, fast=request.param)
        yield made


@pytest.mark.parametrize(
    ("question", "named"),
    [
        ("How do for loops work?", "for"),
        ("how do while loops work", "while"),
        ("What is a do while loop?", "do"),
        ("while vs do-while", "do while"),
        ("Difference between While and for?", "for while"),
        ("What does the with statement do?", "with"),
        ("When should I use if else?", "if"),
        ("What is `this`?", "this"),
        ("What does WHERE do in the where clause?", "WHERE"),
        ("What does this mean?", ""),
        ("What should I do while the oven heats?", ""),
        ("What is a pointer used for?", ""),
        ("What is the evidence for block voting?", ""),
        ("I waited for a while and it's not in the same loop", ""),
    ],
)
def test_only_mentioned_words_are_keywords(question, named):
    assert sorted(keywords_of(question)) == named.split()


@pytest.mark.parametrize(
    ("question", "name", "mark"),
    [
        ("what is a do while loop", "do.md", "do"),
        ("what is a while loop", "while.md", "while"),
        ("what is a for loop", "for.md", "for"),
        ("What does while do?", "while.md", "while"),
        ("What is the this keyword?", "this.md", "this"),
    ],
)
def test_a_keyword_tells_passages_apart(library, question, name, mark):
    hit = library.search(question).hits[0]
    assert hit.document.endswith(name)
    assert mark in [hit.text[start - hit.start : end - hit.start] for start, end in hit.highlights]


def test_a_comparison_of_keywords_gets_both_sides(library):
    answer = library.search("What is the difference between while and for?").answer
    assert sorted(one.document.rpartition("/")[2] for one in answer) == ["for.md", "while.md"]


def test_a_keyword_that_the_library_only_uses_is_not_covered(library):
    assert not library.search("What does `as` do?").covered


def test_a_quoted_phrase_needs_only_its_words(library):
    (hit,) = library.search('"wait for a while"').hits
    assert hit.document.endswith("tea.md")
