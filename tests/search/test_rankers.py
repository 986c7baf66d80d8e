"""What every ranker must do, and the queries that break similar tools."""

import unicodedata

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import conspect
from conspect.search import dense

ODD_QUERIES = ["what's new?", "a/b", "{", '"unclosed', "NOT", "CATS AND DOGS OR (NOT", "()", "\0"]


def documents(library, query, **choices):
    return [hit.document for hit in library.search(query, **choices).hits]


def test_hits_are_ordered_slices_that_pass_the_filter(course, ranker):
    hits = course.search("pointer address", 5, ranker=ranker).hits
    assert hits[0].document.endswith(("08-pointers.md", "09-structures.md", "04-functions.md"))
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert all(course.show(h.document).text[h.start : h.end] == h.text for h in hits)
    others = documents(course, "pointer", ranker=ranker, where="path!=08-pointers.md")
    assert others
    assert not any("08-pointers" in document for document in others)


def test_an_explanation_adds_up_to_the_score(course, ranker):
    hits = course.search("pointer address", 3, ranker=ranker, explain=True).hits
    assert [sum(h.explanation.values()) for h in hits] == pytest.approx(
        [hit.score for hit in hits], abs=1e-4
    )


def test_odd_queries_give_hits_or_none(course, ranker):
    for query in ODD_QUERIES:
        assert np.isfinite([hit.score for hit in course.search(query, ranker=ranker).hits]).all()


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from([*'()"-*:', "AND", "OR", "NOT", "title:", "wa1x", "é", " "])))
def test_no_boolean_query_is_a_syntax_error(made_up, parts):
    assert len(made_up.search("wb1x " + "".join(parts), ranker="boolean").hits) <= 10


@pytest.mark.parametrize("ranker", ["auto", "bm25", "poisson"])
@pytest.mark.parametrize("fast", [True, False])
def test_each_spelling_finds_its_own_text(library_of, ranker, fast):
    texts = {
        "C++": "Templates are a feature of C++ that we teach in spring.",
        "C#": "Delegates are a feature of C# that we teach in autumn.",
        "vitamin C": "Oranges hold much vitamin C and some sugar.",
        "real-time": "A real-time system must meet every deadline that it is given.",
        "max_len": "Set max_len to bound the buffer before you fill it.",
        "1.0.21": "Version 1.0.21 mends the installer on older machines.",
        '"to be or not to be"': "He asked whether to be or not to be, and paused.",
        "órgãos": "Os órgãos do corpo trabalham juntos.",
        "数据库": "我们使用关系数据库来保存记录。",
    }
    decoys = [
        "The real time is noon.",
        "The max of len.",
        "Version 21.0.1.",
        "Be not, or to be to.",
    ]
    library = library_of(texts | {f"decoy{n}": text for n, text in enumerate(decoys)}, fast=fast)
    for query in texts:
        assert documents(library, query, ranker=ranker)[0] == query
    for query in ("orgaos", "ÓRGÃOS", unicodedata.normalize("NFD", "órgãos")):
        assert documents(library, query, ranker=ranker)[0] == "órgãos"


def test_highlights_mark_the_query_words(library_of):
    library = library_of({"a": "Pointers point. Os órgãos — a pointer’s target."})
    (hit,) = library.search("pointer orgaos", ranker="bm25").hits
    assert [hit.text[start:end] for start, end in hit.highlights] == [
        "Pointers",
        "órgãos",
        "pointer’s",
    ]


def test_two_documents_give_positive_scores_with_feedback(library_of):
    library = library_of({"a": "otter river", "b": "river stone"})
    hits = library.search("otter", ranker="bm25", expand=True).hits
    assert [hit.document for hit in hits] == ["a", "b"]
    assert all(hit.score > 0 for hit in hits)


def test_filters_apply_before_the_cut(library_of, ranker):
    records = [{"id": str(n), "text": "The otter swims. " * 3, "year": 2000} for n in range(100)]
    last = {
        "id": "last",
        "text": "The otter sleeps under a bank of reeds and stones.",
        "year": 2024,
    }
    library = library_of([*records, last], fast=ranker != "dense")
    assert documents(library, "otter", n=5, ranker=ranker, where={"year": 2024}) == ["last"]


def test_blank_and_huge_queries_are_refused(made_up):
    with pytest.raises(conspect.InputError, match="empty"):
        made_up.search("  ")
    with pytest.raises(conspect.LimitError):
        made_up.search("x " * 20_000)
    with pytest.raises(conspect.LimitError):
        made_up.search("(" * 5000, ranker="boolean")


def test_a_run_has_distinct_documents(fast_course, ranker):
    if ranker != "dense":
        (ranking,) = fast_course.rank(["value"], 4, ranker=ranker)
        assert len({id for id, _ in ranking}) == 4


def test_the_sign_scan_finds_what_the_exact_scan_does(course, monkeypatch):
    exact = documents(course, "why does my loop never end", n=3, ranker="dense")
    for name, value in (("EXACT_ROWS", 0), ("SHORTLIST", 12), ("POOL", 3)):
        monkeypatch.setattr(dense, name, value)
    assert documents(course, "why does my loop never end", n=3, ranker="dense") == exact


@pytest.mark.parametrize("ranker", ["hybrid", "tfidf", "concept"])
def test_similar_leaves_out_the_document_itself(library_of, ranker):
    texts = {"a": "Otters catch river fish.", "b": "Otters eat fish.", "c": "Banks lend money."}
    assert [like.document for like in library_of(texts).similar("a", ranker=ranker)] == ["b"]
