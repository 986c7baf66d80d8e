"""Tables that name papers by numbers which a spreadsheet or a data frame has respelled."""

from pathlib import Path

import pytest

import conspect
from conspect.reading.values import KnownIds

EXPORT = "#,Title,Abstract\n{},Joins,We join database tables.\n{},Routes,We route packets.\n"


@pytest.fixture
def submitted(tmp_path):
    Path("export.csv").write_text(EXPORT.format("007", "1103"))
    with conspect.Library(tmp_path / "conference", jobs=1) as library:
        library.submit("export.csv", fast=True)
        library.categorize(names=["database", "packets"])
        yield library


@pytest.mark.parametrize(
    ("cell", "meant"),
    [
        *((cell, "1103") for cell in ("1103.0", "1103,00", "1,103", "1\xa0103", "１１０３")),
        ("7", "007"),
        ("02", "02"),
        *((cell, cell) for cell in ("2.0", "1.103", "1103.5", "7,000", "v7", "")),
    ],
)
def test_a_cell_means_the_only_id_of_its_number(cell, meant):
    assert KnownIds(["007", "1103", "2", "02"]).meant_by(cell) == meant


def test_corrections_are_taken_and_then_count_as_read(submitted):
    Path("sorted.csv").write_text("document,correction\n7,packets\n1103.0,database\n")
    submitted.submit("sorted.csv")
    assert submitted.corrections() == {"007": "packets", "1103": "database"}
    submitted.categorize(keep=True, output="sorted.csv")


def test_a_newer_export_keeps_its_papers_decisions(submitted):
    submitted.correct("007", "packets")
    Path("newer.csv").write_text(EXPORT.format("7.0", "1103.0"))
    report = submitted.submit("newer.csv")
    assert (report.new, report.withdrawn) == ([], [])
    assert submitted.corrections() == {"7.0": "packets"}


def test_a_table_of_authors_still_gives_conflicts(submitted):
    Path("author.csv").write_text("submission #,first name,last name\n7.0,Ada,Byron\n")
    Path("pc.csv").write_text("name,keywords\nAda Byron,database\nBo Li,packets\n")
    submitted.submit("author.csv")
    found = submitted.assign(reviewers="pc.csv", per_paper=1)
    assert found.conflicts == (conspect.Conflict("007", "Ada Byron", "author"),)
