"""No output replaces a source or unread corrections, and none is indexed back."""

import csv
import shutil
from pathlib import Path

import openpyxl
import pytest

import conspect
from conspect.output.provenance import is_output

EXAMPLES = Path(__file__).parents[2] / "examples"
QUERIES = ("--queries", EXAMPLES / "queries.jsonl", "--judgements", EXAMPLES / "judgements.tsv")
OWN = {
    "glossary.csv": "\ufeffterm,definition\nloop,A loop repeats a block.\n",
    "enrolment.csv": "term,2025,2026\nFall,120,131\n",
    "page.html": "<!doctype html><p>Conspect is the generator of nothing here.</p>",
    "figure.svg": "<svg xmlns='http://www.w3.org/2000/svg'/>",
    "m.terms.csv": "term,note\nloop,mine\n",
}


@pytest.fixture
def source(tmp_path, run):
    folder = tmp_path / "source"
    folder.mkdir()
    for name in ("05-loops.md", "08-pointers.md"):
        shutil.copy(EXAMPLES / "c-course" / name, folder)
    for name, text in OWN.items():
        (folder / name).write_text(text, "utf-8")
    Path("names.txt").write_text("Loops\nPointers\n")
    skipped = run("index", folder, "--fast", "--json").lines[0]["skipped"]
    assert "output" not in [note["cause"] for note in skipped]
    return folder


@pytest.mark.parametrize(
    ("command", "name"),
    [
        (("words", "matrix", "--output"), "glossary.csv"),
        (("words", "matrix", "--output"), "m.mtx"),
        (("words", "thesaurus", "--output"), "glossary.csv"),
        (("graph", "--output"), "figure.svg"),
        (("outline", "--plot"), "figure.svg"),
        (("evaluate", *QUERIES, "--plot"), "figure.svg"),
        (("cluster", "--map"), "page.html"),
        (("cluster", EXAMPLES / "c-course", "--fast", "--output"), "glossary.csv"),
        (("categorize", "--names", "names.txt", "--save"), "05-loops.md"),
        (("learn", "categories", EXAMPLES / "c-course", "--output"), "05-loops.md"),
        (("extract", "--output"), "page.html"),
        (("cluster", "--save"), "../.conspect/entries.sqlite"),
    ],
)
def test_no_command_replaces_a_file_of_the_library(source, run, command, name):
    before = {path: path.read_bytes() for path in source.iterdir()}
    assert "Write to another" in run(*command, source / name, code=1).err
    assert {path: path.read_bytes() for path in source.iterdir()} == before


@pytest.mark.parametrize(
    ("result", "name"),
    [
        (lambda library: library.graph("pointer"), "figure.svg"),
        (lambda _: conspect.sentence_graph("Bees carry pollen."), "figure.svg"),
        (conspect.Library.words_matrix, "glossary.csv"),
        (conspect.Library.words_matrix, "m.mtx"),
    ],
)
def test_no_result_is_saved_over_a_file_of_the_library(source, result, name):
    before = {path: path.read_bytes() for path in source.iterdir()}
    with conspect.Library() as library:
        made = result(library)
        with pytest.raises(conspect.InputError, match="Write to another"):
            made.save(source / name)
        for _ in range(2):
            made.save(name)
    assert {path: path.read_bytes() for path in source.iterdir()} == before
    assert is_output(Path(name))


def test_a_file_in_a_folder_that_is_being_read_is_kept(source, run):
    arguments = ("cluster", source, "--fast", "--library", "none", "--output")
    assert "being read" in run(*arguments, source / "glossary.csv", code=1).err
    run(*arguments, source / "groups.csv")
    run(*arguments, source / "groups.csv")


def test_corrections_are_kept_until_they_have_been_read(source, run):
    def correct(category):
        with Path("sorted.csv").open(encoding="utf-8-sig") as table:
            rows = list(csv.reader(table))
        rows[1][-1] = category
        with Path("sorted.csv").open("w", newline="") as table:
            csv.writer(table, delimiter=";").writerows(rows)

    run("categorize", "--names", "names.txt", "--output", "sorted.csv")
    correct("Loops")
    assert is_output(Path("sorted.csv"))
    for command in (["cluster"], ["categorize"], ["words", "thesaurus"], ["extract"]):
        assert "corrections" in run(*command, "--output", "sorted.csv", code=1).err
    run("categorize", "--corrections", "sorted.csv", "--output", "sorted.csv")
    correct("Pointers")
    assert "corrections" in run("categorize", "--output", "sorted.csv", code=1).err


def test_outputs_are_not_indexed_back(source, run):
    commands = {
        ("categorize", "--names", "names.txt", "--output"): "a.xlsx a.csv",
        ("categorize", "--save"): "a.model",
        ("categorize", "--folders"): "sorted",
        ("cluster", "--output"): "b.csv",
        ("cluster", "--map"): "b.html b.png b.svg b.pdf",
        ("outline", "--export"): "split",
        ("words", "matrix", "--output"): "c.csv c.mtx",
        ("words", "thesaurus", "--output"): "d.csv d.ttl",
        ("graph", "--output"): "e.svg e.graphml e.json",
        ("extract", "--output"): "f.csv f.html",
        ("extract", "--rows", "finding", "--output"): "g.csv",
        ("learn", "dictionary", EXAMPLES / "incidents/marked.csv", "--output"): "h",
    }
    before = set(source.iterdir())
    for command, names in commands.items():
        for name in names.split():
            run(*command, source / name)
    openpyxl.load_workbook(source / "a.xlsx").save(source / "a, corrected.xlsx")
    (report,) = run("index", source, "--json").lines
    assert (report["added"], report["updated"], report["removed"]) == (0, 0, 0)
    skipped = {Path(note["source"]) for note in report["skipped"] if note["cause"] == "output"}
    assert skipped == set(source.iterdir()) - before
    with conspect.Library("named") as library:
        assert library.index(source / "split", fast=True).added
        assert library.index(source / "f.html").added == 1
