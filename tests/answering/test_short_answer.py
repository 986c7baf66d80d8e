import json

import pytest
from pptx import Presentation

import conspect
from conspect.answering import quotable

FILLER = {f"other{at}": f"Recipe {at} takes flour, sugar and a hot oven." for at in range(8)}
GUIDE = """Kettles
=======

Descaling
---------

Hard water leaves scale on the element. {0}

A kettle with scale boils slowly, since **scale** insulates the ``element``. {0}
""".format("Most owners never look inside, and the shops do not tell them to. " * 4)


@pytest.fixture
def library_in(tmp_path):
    with conspect.Library(tmp_path / "library", jobs=1) as library:
        yield lambda source: library.index(source, fast=True) and library


def test_the_answer_is_verbatim_and_cited(course):
    result = course.search("What is a dangling pointer?", 1)
    first = result.answer[0]
    assert first.plain.startswith("A dangling pointer is one") and result.confidence > 0.9
    for one in result.answer:
        assert course.show(one.document).text[one.start : one.end] == one.text
        assert one.citation == f"{one.heading} ({one.document})"
    assert result.answer == course.search("What is a dangling pointer?", 20).answer


@pytest.mark.parametrize("fast", [True, False])
def test_a_comparison_gets_both_sides(library_of, fast):
    sides = {
        "a": "Boxes come in many sizes. A stack gives back its newest item first.",
        "b": "Shops open at nine. A queue gives back its oldest item first.",
    }
    library = library_of(sides | FILLER, fast=fast)
    for question in ("What is the difference between a stack and a queue?", "stack vs queue"):
        quoted = {one.document: one.text for one in library.search(question).answer}
        assert quoted == {id: text.partition(". ")[2] for id, text in sides.items()}


def test_a_sentence_that_only_names_both_sides_is_not_enough(library_of):
    text = (
        "A stack and a queue are often confused by beginners. A stack gives back its newest item. "
        "A queue gives back its oldest item.\n\nBoth can be built on arrays."
    )
    (excerpt,) = library_of({"a": text} | FILLER).search("stack vs queue").answer
    assert "newest item" in excerpt.text and excerpt.text.endswith("oldest item.")


def test_an_excerpt_is_cited_by_its_own_slide(tmp_path, library_in):
    deck = Presentation()
    for title in ("Part two", "Gases", "Pressure", "Boyle"):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = title
    slide.placeholders[1].text = "Halving the volume of a gas doubles its pressure."
    deck.save(tmp_path / "gases.pptx")
    result = library_in(tmp_path / "gases.pptx").search("halving volume")
    for one in (result.hits[0], result.answer[0]):
        assert (one.page, one.location) == (4, "slide 4") and "slide 4" in one.citation


def test_an_excerpt_of_a_notebook_is_cited_by_its_cell(tmp_path, library_in):
    texts = ["# Gases", "We begin with air.", "Halving the volume of a gas doubles its pressure."]
    cells = [{"cell_type": "markdown", "metadata": {}, "source": text} for text in texts]
    notebook = {"cells": cells, "metadata": {}, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "gases.ipynb").write_text(json.dumps(notebook))
    (excerpt,) = library_in(tmp_path / "gases.ipynb").search("halving volume").answer
    assert (excerpt.text, excerpt.location) == (texts[2], "cell 3")


def test_an_excerpt_of_a_text_file_is_cited_by_its_line(tmp_path, library_in):
    lines = [f"Entry {at} records a calm and quiet day at the harbour.\n" for at in range(300)]
    lines[211] = "The lighthouse keeper resigned in a storm.\n"
    text = "\n\n" + "\n".join(lines)
    (tmp_path / "log.txt").write_text(text)
    (excerpt,) = library_in(tmp_path / "log.txt").search("lighthouse keeper").answer
    assert excerpt.location == f"line {text.splitlines().index(lines[211].strip()) + 1}"


def test_the_terminal_shows_the_answer_and_then_snippets_without_markup(tmp_path, library_in, run):
    (tmp_path / "guide.rst").write_text(GUIDE)
    at = ("--library", library_in(tmp_path / "guide.rst").path)
    short, full = (
        " ".join(run("search", "scale insulates", *more, *at).out.split())
        for more in ([], ["--full"])
    )
    sentence = "A kettle with scale boils slowly, since scale insulates the element."
    assert short.startswith(f"Answer {sentence} — Kettles > Descaling (guide.rst")
    assert f"»{sentence}«" in short and f"»{sentence}«" in full
    assert "Hard water" in full and "Hard water" not in short and "…" in short
    assert not {"=", "*", "`"} & set(full) and "---" not in full


def test_a_question_on_the_subject_that_nothing_answers_is_not_covered(course):
    for question in (
        "How do I install a C compiler on Android?",
        "Who invented the pointer, and in which year?",
        "How do I read pylock.toml?",
    ):
        result = course.search(question)
        assert result.hits and not result.covered and not result.answer, question
        assert result.confidence < course.search("How do I read a file?").confidence / 2


@pytest.mark.parametrize("fast", [True, False])
def test_words_that_only_name_a_document_count_for_less(library_of, tmp_path, fast):
    def confidence(title):
        text = f"# {title}\n\n## Stops\n\nThe Orm Valley Railway has nine stations."
        (tmp_path / "railway.md").write_text(text)
        library = library_of(FILLER, fast=fast)
        library.index(tmp_path / "railway.md")
        return library.search("Who founded the Orm Valley Railway?").confidence

    assert confidence("Orm Valley Railway") < confidence("Days out") - 0.1


def test_a_doubtful_mark_is_not_given_as_the_answer(course, monkeypatch):
    question = "Why is my loop slow?"
    result = course.search(question)
    assert result.confidence > quotable.CONFIDENT and result.hits and not result.answer
    monkeypatch.setattr(quotable, "LIKELY_MARK", 0.0)
    assert "slow" not in course.search(question).answer[0].text


def test_finding_a_quoted_phrase_does_not_answer_a_question_about_it(course):
    assert course.search('"dangling pointer"').confidence == 1
    assert course.search('Who coined "dangling pointer"?').confidence < 0.9


def test_a_sentence_that_names_a_difference_takes_in_both_sides(course):
    first = course.search("What is the difference between while and do-while?").answer[0]
    assert first.plain.startswith("The difference between") and first.plain.count(". ") == 2


def test_a_question_without_a_subject_has_no_answer(course, library_of):
    for question in ("?", "what is it?"):
        result = course.search(question)
        assert (result.covered, result.answer) == (False, ())
    assert course.search("while").covered
    assert not library_of({"rule": "* * *"}, fast=False).search("?").covered


def test_choosing_a_kind_leaves_a_question_covered(library_of):
    library = library_of({"a": "Osmosis is the movement of water through a membrane."} | FILLER)
    result = library.search("What is osmosis?", kind="problem_solving")
    assert result.covered and not result.answer
    assert result.notes == ("The library covers this, but no problem solving passage answers it.",)
    assert library.search("What is a sonnet?", kind="problem_solving").notes == ()


def test_a_taught_cue_leaves_a_question_covered(fast_course):
    questions = ["What is a dangling pointer?", "What is a null pointer?", "What is a loop?"]
    for cue in ("what", "dangling", "null", "loop"):
        fast_course.add_cue(cue, "conceptual")
    assert all(fast_course.search(question).covered for question in questions)


def test_the_cross_encoder_answers_before_the_passages_have_vectors(course, monkeypatch):
    waiting = course.snapshot().without_embeddings()
    monkeypatch.setattr(course, "snapshot", lambda: waiting)
    result = course.search("What is a dangling pointer?")
    assert result.reranked and result.answer[0].plain.startswith("A dangling pointer is one")
