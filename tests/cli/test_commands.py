"""The conventions that every command keeps."""

import csv
import io
import subprocess
import sys

import pytest
import typer

from conspect.cli.main import application
from conspect.cli.root import SECTIONS
from conspect.output.tables import write_csv


@pytest.fixture
def notes(tmp_path, monkeypatch):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "my otters.md").write_text("# Otters\n\nOtters swim.\x1b]0;x\x07\x9b2J")
    (tmp_path / "notes" / "herons.md").write_text("# =1+1\n\nHerons stand in [bold]rivers[/bold].")
    monkeypatch.chdir(tmp_path)
    return tmp_path / "notes"


def test_help_imports_no_numeric_library():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "conspect", "--help"],
        capture_output=True,
        text=True,
        check=True,
    )
    imported = {line.split("|")[-1].strip() for line in done.stderr.splitlines()}
    assert "typer" in imported
    assert not imported & {"numpy", "numba", "scipy", "sklearn", "onnxruntime", "matplotlib"}


def test_help_lists_every_command_once(run):
    listed = " ".join(names for part in SECTIONS.values() for names in part.values()).split()
    assert sorted(listed) == sorted(typer.main.get_command(application()).commands)
    assert all(name in typer.main.get_command(application(name)).commands for name in listed)
    assert "use the server." in " ".join(run("--help").out.split())


def test_other_spellings_are_taken(run, notes):
    run("index", notes, "--fast")
    ours = run("cluster", "--method", "kmeans", "--weighting", "tfidf", "--json")
    assert run("cluster", "--method", "K-Means", "--weighting", "tf-idf", "--json") == ours
    assert "'--method': 'best' is not one of" in run("cluster", "--method", "best", code=2).err


def test_csv_cannot_steer_a_terminal_and_is_exact_elsewhere():
    class Terminal(io.StringIO):
        def isatty(self):
            return True

    for out, cell in ((Terminal(), "a\ufffd[2J"), (io.StringIO(), "a\x1b[2J")):
        write_csv(out, [{"text": "a\x1b[2J"}])
        assert out.getvalue() == f"text\n{cell}\n"


def test_an_empty_list_says_so(run, notes):
    run("index", notes, "--fast")
    ran = run("peers", "list")
    assert (ran.out, ran.err) == ("", "No peers. See `conspect peers add`.\n")


@pytest.mark.parametrize(
    ("command", "first"),
    [
        ("peers list", "name,url"),
        ("token list", "name,role"),
        ("feedback list", "id,query"),
        ("kinds lessons", "id,kind"),
        ("unanswered", "question,kind"),
        ("correct", "document,category"),
        ("duplicates", "documents,similarity"),
        ("search zebra --ranker bm25", "query,document,title"),
        ("facts --agent zebra", "agent,action"),
        ("analyze --text Hello", "document,sentence"),
        ("extract --rows finding --document herons.md", "document,role"),
    ],
)
def test_csv_without_rows_has_its_header(run, library_of, command, first):
    library = library_of({"herons.md": "they stand in the river."})
    (header,) = run(*command.split(), "--csv", "--library", library.path).out.splitlines()
    assert header.startswith(first)


def test_two_forms_are_refused_before_anything_is_changed(run, fast_course):
    fast_course.search("Who painted the Mona Lisa?")
    run("unanswered", "--clear", "--json", "--csv", "--library", fast_course.path, code=2)
    assert len(fast_course.unanswered()) == 1


def test_one_command_goes_from_a_folder_to_an_answer(run, notes, monkeypatch):
    (result,) = run("search", "herons", "--in", notes, "--fast", "--json").lines
    assert {"id", "query", "corrected", "kind", "covered", "suggestions"} <= result.keys()
    assert result["hits"][0]["document"] == "notes/herons.md"
    monkeypatch.chdir(notes)
    assert run("status", "--json").lines[0]["library"] == str(notes.parent / ".conspect")


def test_the_environment_names_the_library(run, notes, monkeypatch):
    monkeypatch.setenv("CONSPECT_LIBRARY", str(notes.parent / "named"))
    (report,) = run("index", notes, "--fast", "--json").lines
    fixed = {"added": 2, "updated": 0, "removed": 0, "unchanged": 0, "skipped": []}
    assert report == fixed | {"moved": 0, "hidden": [], "embedded": 1.0, "notes": []}
    assert (notes.parent / "named" / "library.sqlite").exists()


def test_text_stays_text(run, notes):
    run("index", notes, "--fast")
    for command in (["search", "otters rivers"], ["show", "my otters.md"], ["export"]):
        assert not {"\x1b", "\x07", "\x9b"} & set(run(*command).out)
    assert "[bold]rivers[/bold]" in run("search", "herons").out
    assert next(csv.DictReader(io.StringIO(run("export", "--csv").out)))["title"] == "'=1+1"


def test_a_query_needs_no_quotes_but_a_second_source_is_not_taken_for_its_words(run, notes):
    (result,) = run("search", "herons", "stand", "--in", notes, "--fast", "--json").lines
    assert result["query"] == "herons stand"
    assert "--in before each" in run("search", "herons", "--in", *notes.iterdir(), code=2).err


def test_running_out_of_memory_is_one_line(run, notes, monkeypatch):
    monkeypatch.setattr("conspect.api.documents.DocumentVerbs.status", lambda _: bytes(1 << 60))
    assert run("status", code=1).err.startswith("error: there is not enough memory")


def test_no_hits_is_valid_json(run, notes):
    (result,) = run("search", "zebra", "--in", notes, "--fast", "--ranker", "bm25", "--json").lines
    assert result["hits"] == []


def test_a_run_has_six_columns(run, notes, write_records):
    queries = write_records([{"_id": "q1", "text": "otters"}])
    ran = run("search", "--queries", queries, "--in", notes, "--fast", "--trec", "--ranker", "bm25")
    assert ran.out.split()[:4] == ["q1", "Q0", "notes/my%20otters.md", "1"]
    assert len(ran.out.split()) == 6


@pytest.mark.parametrize(
    ("arguments", "code", "cause"),
    [
        (["search", "otters"], 1, "no library"),
        (["search", ""], 1, "empty"),
        (["index", "missing", "--fast"], 1, "does not exist"),
        (["search", "x", "--ranker", "best"], 2, "bm25"),
        (["search"], 2, "QUERY"),
    ],
)
def test_mistakes_get_a_cause_and_make_nothing(run, notes, arguments, code, cause):
    assert cause in run(*arguments, code=code).err
    assert not (notes.parent / ".conspect").exists()


def test_index_exits_1_only_when_nothing_is_read(run, notes):
    (notes / "broken.pdf").write_bytes(b"%PDF-1.4 nothing more")
    assert "broken.pdf" in run("index", notes / "broken.pdf", "--fast", code=1).err
    (report,) = run("index", notes, "--fast", "--json").lines
    assert [skip["cause"] for skip in report["skipped"]] == ["damaged"]


def test_search_in_a_folder_keeps_to_it(run, notes):
    (other := notes.parent / "other").mkdir()
    (other / "sea.md").write_text("Sea otters float.")
    run("index", notes, "--fast")
    run("feedback", "add", "otters", "my otters.md", "0")
    (result,) = run("search", "otters", "--in", "other", "--json").lines
    assert [hit["document"] for hit in result["hits"]] == ["other/sea.md"]
    ran = run("search", "otters", "--in", other, "--trec", "--ranker", "BM25")
    assert ran.out.split()[2::6] == ["other/sea.md"]
    assert len(run("search", "otters", "--trec", "--ranker", "bm25").out.splitlines()) == 2


def test_a_long_table_has_an_aligned_line_for_each_row(run, write_records):
    records = [{"id": f"d{at}", "title": "{0}\n" + "x" * at, "text": "Otter."} for at in range(300)]
    run("index", write_records(records), "--fast")
    header, *lines = run("status", "--list").out.splitlines()
    assert sorted(line.split()[0] for line in lines) == sorted(one["id"] for one in records)
    assert {line.index("{0}") for line in lines} == {header.index("title")}


def test_a_hit_shows_its_heading_once(run, notes):
    (notes / "my otters.md").write_text("# Otters\n\n## Otters\n\nOtters swim.")
    shown = run("search", "swim", "--in", notes, "--fast", "-n", "1").out
    assert "\n1. Otters (notes/my otters.md)\n" in shown
    assert "Otters swim" in shown
    assert "# Otters" not in shown
