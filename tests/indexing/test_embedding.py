"""Words first: a library answers while its embeddings are made, and changes its model in place."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import conspect
from conspect.indexing import embedding
from conspect.language.embeddings import DEFAULT_MODEL, FILES, embedder, files_of, passage_embedder

TEXTS = {f"d{n}": f"The otter number {n} swims in a river." for n in range(20)}
TEXTS["last"] = "Herons stand still in shallow water."


@pytest.fixture
def waiting(tmp_path, write_records):
    """A library of which nothing is embedded yet."""
    with conspect.Library(tmp_path / "waiting", jobs=1) as library:
        assert library.index(write_records(TEXTS), embed_seconds=0).embedded == 0
        yield library


def dense(library):
    return library.rank(["a wading bird", "an otter"], ranker="dense")


def test_all_words_are_searched_before_any_is_embedded(tmp_path, write_records, monkeypatch):
    library, embed, seen = conspect.Library(tmp_path / "library", jobs=1), embedding.embed_texts, []

    def searching_first(model, texts):
        seen.append(library.search("herons", ranker="hybrid"))
        return embed(model, texts)

    monkeypatch.setattr(embedding, "embed_texts", searching_first)
    assert library.index(write_records(TEXTS)).embedded == 1
    assert (seen[0].hits[0].document, seen[0].embedded) == ("last", 0)
    assert "0% of the passages" in seen[0].notes[0]
    assert (library.search("herons").embedded, library.search("herons").notes) == (1, ())


def test_a_stopped_run_resumes_and_ends_as_a_fresh_one(waiting, library_of, monkeypatch):
    embed, asked = embedding.embed_texts, []

    def counted(model, texts):
        asked.extend(texts)
        return embed(model, texts)

    with monkeypatch.context() as patch:
        patch.setattr(embedding, "embed_texts", counted)
        patch.setattr(embedding, "EMBED_BATCH", 2)
        embedding.complete(waiting.path, waiting.workers, lambda: len(asked) > 2)
        assert 0 < waiting.status().embedded < 1
        assert waiting.check().ok
        assert waiting.search("herons", ranker="hybrid").hits[0].document == "last"
        waiting.index(embed=True)
    assert len(asked) == len(TEXTS)
    assert dense(waiting) == dense(library_of(TEXTS, fast=False))


@pytest.mark.parametrize(
    "verb",
    [dense, lambda it: it.similar("last"), lambda it: it.cluster(k=2), lambda it: it.rank(["x"])],
)
def test_a_verb_that_needs_every_vector_makes_them_first(waiting, verb):
    stages = []
    verb(waiting.view(progress=lambda stage, *_: stages.append(stage)))
    assert (waiting.status().embedded, embedding.STAGE in stages) == (1, True)


def test_search_in_answers_and_says_how_to_finish(run, write_records, monkeypatch):
    monkeypatch.setattr("conspect.cli.search.BRIEF_EMBEDDING_SECONDS", 0)
    ran = run("search", "herons", "--in", write_records(TEXTS), "--json")
    assert (ran.lines[0]["hits"][0]["document"], ran.lines[0]["embedded"]) == ("last", 0)
    assert "conspect index --embed" in ran.err
    run("index", "--embed")
    assert run("status", "--json").lines[0]["embedded"] == 1


def test_a_server_embeds_what_is_waiting(waiting):
    stop, deadline = threading.Event(), time.monotonic() + 60
    (thread := threading.Thread(target=waiting.keep_embedding, args=[stop])).start()
    while waiting.embedded_share() < 1 and time.monotonic() < deadline:
        time.sleep(0.05)
    stop.set()
    thread.join()
    assert waiting.snapshot().model == DEFAULT_MODEL


def test_embeddings_are_added_and_their_model_changed_in_place(tmp_path, library_of):
    library = library_of(TEXTS)
    library.hide("d1")
    library.feedback("birds", "last")
    library.index(embed=True)
    assert dense(library) == dense(library_of(TEXTS, fast=False))
    for name, file in zip(FILES, files_of(DEFAULT_MODEL), strict=True):
        (copy := tmp_path / "model" / name).parent.mkdir(exist_ok=True)
        shutil.copy(file, copy)
    with pytest.raises(conspect.ModelError):
        library.index(model=str(tmp_path))
    assert library.status().embedded == 1
    assert library.index(model=str(tmp_path / "model"), embed_seconds=0).embedded == 0
    assert library.search("herons").hits[0].document == "last"
    assert dense(library)[0][0][0] == "last"
    status = library.status()
    assert (status.model, status.hidden) == (str(tmp_path / "model"), 1)
    assert (len(library.judgements()), library.check().ok) == (1, True)


def test_with_no_network_the_words_come_now_and_the_rest_later(tmp_path, write_records):
    asked = ["search", "herons", "--in", write_records(TEXTS), "--json"]
    done = subprocess.run(
        [sys.executable, "-m", "conspect", *asked],
        env=os.environ | {"HF_HUB_OFFLINE": "1", "HF_HUB_CACHE": str(tmp_path / "hub")},
        capture_output=True,
        text=True,
    )
    assert json.loads(done.stdout)["hits"][0]["document"] == "last"
    assert "all-MiniLM-L6-v2" in done.stderr
    with conspect.Library() as library:
        assert library.index(write_records(TEXTS)).embedded == 1


def test_merging_tokens_keeps_a_passage_near_the_models_own_vector(fast_course):
    snapshot = fast_course.snapshot()
    long = [one.text for one in snapshot.passages(range(0, snapshot.rows, 3))]
    short = ["", "Otters swim.", "The otter and the heron share the river."]
    for texts, least in ((long, 0.85), (short, 0.98)):
        merged, exact = passage_embedder(DEFAULT_MODEL).embed(texts), embedder().embed(texts)
        cosines = merged @ exact.T
        assert cosines.diagonal().min() > least
        assert (cosines.argmax(axis=1) == np.arange(len(texts))).all()
