"""While embeddings are made, those that exist count, and a passage without one loses no place."""

import pytest

import conspect
from conspect.indexing import embedding
from conspect.search import dense

OLD = {
    "heron": "Herons stand still in shallow water.",
    "tax": "The tax on fish rose in May.",
    "otter": "Otters dive in rivers, and catch and eat trout, eels and other fish with their paws.",
}
NEW = {f"new{n}": f"Shop {n} sells {'fresh ' * n}fish." for n in range(8)}


@pytest.fixture
def growing(library_of, write_records):
    """An embedded library, and a larger addition that waits."""
    library = library_of(OLD, fast=False)
    assert library.index(write_records(NEW), embed_seconds=0).embedded < 0.3
    return library


def found(library, query, ranker="hybrid"):
    return [hit.document for hit in library.search(query, 20, ranker=ranker, rerank=False).hits]


@pytest.mark.parametrize("ranker", ["hybrid", "auto"])
def test_embedded_passages_are_found_by_meaning_while_an_addition_waits(growing, ranker):
    assert found(growing, "a wading bird", ranker)[0] == "heron"
    assert "27% of the passages" in growing.search("a wading bird", ranker=ranker).notes[0]


def test_a_waiting_passage_keeps_its_rank_by_words(growing, library_of):
    query = "animals hunting fish"
    by_words, partly = found(library_of(OLD | NEW), query), found(growing, query)
    assert [partly.index(id) for id in NEW] == [by_words.index(id) for id in NEW]
    assert [id for id in by_words if id in OLD] == ["tax", "otter"]
    assert [id for id in partly if id in OLD] == ["otter", "tax", "heron"]


def test_the_parts_of_each_score_add_up(growing):
    for hit in growing.search("animals hunting fish", 20, ranker="hybrid", explain=True).hits:
        assert sum(hit.explanation.values()) == pytest.approx(hit.score, abs=1e-3)
        assert (dense.MEANING in hit.explanation) == (hit.document in OLD)


def test_a_removed_passage_is_not_found_by_its_embedding(growing):
    growing.remove("heron")
    assert "heron" not in found(growing, "a wading bird")
    growing.remove("tax", "otter")
    assert sorted(found(growing, "fish")) == sorted(NEW)


def test_an_open_library_takes_up_new_vectors_and_keeps_one_file_of_them(growing, monkeypatch):
    monkeypatch.setattr(embedding, "EMBED_BATCH", 2)
    for waiting in (6, 4):
        before, turns = found(growing, "a grocer"), iter([False, False])
        embedding.complete(growing.path, growing.workers, lambda: next(turns, True))  # noqa: B023
        assert len(before) + 2 == len(found(growing, "a grocer")) == len(OLD | NEW) - waiting
    assert len(list(growing.path.glob("derived/*-step*"))) == 1


def test_without_the_model_the_words_still_answer(growing, monkeypatch):
    def missing(*_):
        raise conspect.ModelError("no network")

    monkeypatch.setattr(dense, "embed_query", missing)
    assert found(growing, "herons") == ["heron"]
