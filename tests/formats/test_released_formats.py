"""What users stored with a released format opens whole. Never rewrite these fixtures."""

import shutil
from pathlib import Path

import pytest

import conspect

REPORT = {"r": "A hoist collapsed in the warehouse. A welder was injured."}


@pytest.fixture(params=sorted(Path(__file__).parent.glob("[0-9]*")), ids=lambda path: path.name)
def frozen(request, tmp_path):
    return shutil.copytree(request.param, tmp_path / "frozen")


def test_the_library_and_what_people_entered(frozen):
    with conspect.Library(frozen / "library") as library:
        assert library.check().ok
        assert [(d.id, d.hidden) for d in library.list_documents()] == [
            ("05-loops.md", True),
            ("08-pointers.md", False),
        ]
        assert library.search("address of a variable", ranker="dense").hits[0].title == "Pointers"
        assert [mark.query for mark in library.judgements()] == ["What is a pointer?"]
        assert library.kinds("08-pointers.md")[0].kind == "conceptual"
        assert len(library.lessons()) == 2
        assert [note.text for note in library.annotations()] == ["Pointers"]
        assert [token.name for token in library.tokens()] == ["class"]
        assert [peer.name for peer in library.peers()] == ["lab"]
        assert next(iter(library.analyze(documents=["08-pointers.md"]))).sentences


def test_the_sorting_models(frozen, write_records):
    source = write_records({"p": "An attack on encrypted traffic lets malware steal passwords."})
    (answer,) = conspect.categorize(source, using=frozen / "categories.model", fast=True)
    assert answer.category == "Security"
    (placed,) = conspect.place(source, using=frozen / "clusters.model", fast=True)
    assert placed.similarity > 0


@pytest.mark.parametrize("model", ["incidents.dict", "entities.model"])
def test_the_extraction_models(frozen, write_records, model):
    (found,) = conspect.extract(write_records(REPORT), using=frozen / model)
    assert ("Place", "warehouse") in [(each.role, each.text) for each in found.extractions]


def test_the_relations_model(frozen, write_records):
    source = write_records({"r": "The flood was caused by a cracked valve."})
    (found,) = conspect.extract(source, using=frozen / "relations.model")
    assert "cause" in found.relations[0].label.lower()
