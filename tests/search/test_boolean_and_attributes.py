import random

import pytest

import conspect

PAPERS = [
    {"id": "a", "title": "Otters", "text": "river notes", "Year": 2019, "due": "2024-03-01T10:00"},
    {"id": "b", "title": "Rivers", "text": "otter river notes", "Year": 2021, "tags": ["x", "y"]},
    {"id": "c", "text": "river otter, river otter", "Year": 2023, "due": "2025-01-15"},
]


def found(library, query, **choices):
    return [id for id, _ in library.rank([query], 1000, **choices)[0]]


def expression(chance, words, depth):
    """A random query, and a test of a text that means the same."""
    if not depth or chance.random() < 0.2:
        phrase = " ".join(chance.choices(words, k=chance.choice([1, 1, 2])))
        return f'"{phrase}"', lambda text: f" {phrase} " in f" {text} "
    (a, first), (b, second) = (expression(chance, words, depth - 1) for _ in "ab")
    return chance.choice(
        [
            (f"({a} AND {b})", lambda text: first(text) and second(text)),
            (f"({a} OR {b})", lambda text: first(text) or second(text)),
            (f"({a} NOT {b})", lambda text: first(text) and not second(text)),
        ]
    )


def test_boolean_search_agrees_with_set_logic(made_up, texts):
    chance, words = random.Random(3), [f"wa{number}x" for number in range(8)]
    for _ in range(30):
        query, holds = expression(chance, words, 3)
        expected = {id for id, text in texts.items() if holds(text)}
        assert set(found(made_up, query, ranker="boolean")) == expected


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("title:otter", "a"),
        ("not*", "ab"),
        ("otter -notes", "c"),
        ('"river otter" OR title:rivers notes', "bc"),
        ("NOT notes", "c"),
    ],
)
def test_boolean_forms(library_of, query, expected):
    assert sorted(found(library_of(PAPERS), query, ranker="boolean")) == list(expected)


@pytest.mark.parametrize(
    ("where", "expected"),
    [
        (["year>=2021"], "bc"),
        (["YEAR=2019", "year=2023"], "ac"),
        (["year>2019", "year<2023"], "b"),
        (["year!=2021"], "ac"),
        (["tags=Y"], "b"),
        (["due=1 March 2024"], "a"),
        (["due>2024"], "c"),
        (["title~OTT"], "a"),
        (["path=records-*.jsonl"], "abc"),
    ],
)
def test_filters(library_of, where, expected):
    assert sorted(found(library_of(PAPERS), "river", ranker="bm25", where=where)) == list(expected)


@pytest.mark.parametrize(
    ("where", "cause"), [("yaer=1", "year"), ("due<01/02/2024", "YYYY"), ("year", "FIELD=VALUE")]
)
def test_a_filter_that_cannot_be_meant_says_why(library_of, where, cause):
    with pytest.raises(conspect.InputError, match=cause):
        library_of(PAPERS).search("river", where=where)


def test_attributes_are_scaled_and_added(library_of):
    library = library_of(PAPERS)
    weights = {"text": 0, "title": 0.5, "year": 2}
    (ranking,) = library.rank(["otter"], ranker="bm25", weights=weights)
    assert ranking == [("c", 2.0), ("b", 1.0), ("a", 0.5)]
    assert found(library, "otter", ranker="bm25", weights={"text": 0, "due": -1})[0] == "a"
