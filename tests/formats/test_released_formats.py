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


@pytest.mark.parametrize(
    ("model", "released"),
    [
        (
            "entities.model",
            {"Fumes": 0.996, "annex": 0.868, "visiting chemist": 0.572, "kiln": 0.472},
        ),
        ("contextual-entities.model", {"Fumes": 0.992, "chemist": 0.987, "kiln": 0.784}),
    ],
)
def test_entity_models_find_what_their_release_found_beside_a_later_model(
    write_records, model, released
):
    text = "Fumes from the annex hurt a visiting chemist, and a kiln by the quay split open."
    source = write_records({"r": f"{text}\n\nMarie Curie was told."})
    (found,) = conspect.extract(source, using=[Path(__file__).parent / "1" / model, "names"])
    chances = {each.text: each.confidence for each in found.extractions if each.end < len(text)}
    assert chances == pytest.approx(released, abs=0.05)  # processors round differently
    assert ("PER", "Marie Curie") in [(each.role, each.text) for each in found.extractions]
