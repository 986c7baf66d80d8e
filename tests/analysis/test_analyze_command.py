import csv
import io

import conllu
import pytest

import conspect

TEXTS = {
    "deal": "Acme didn't buy **Zed**. Prices rose.",
    "german": "Der Preis steigt, wenn die Nachfrage größer ist als das Angebot.",
    "marks": "---",
}


def test_json_has_a_line_for_every_document(run, write_records, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ran = run("analyze", write_records(TEXTS), "--json")
    deal, german, marks = ran.lines
    first = deal["sentences"][0]
    (frame,) = first["frames"]
    assert first["tokens"][frame["predicate"]]["lemma"] == "buy"
    assert [TEXTS["deal"][a["start"] : a["end"]] for a in frame["args"]] == ["Acme", "n't", "Zed"]
    assert (german["english"], german["sentences"], marks["sentences"]) == (False, [], [])
    assert ran.err == "skipped (not English): german\n"
    assert not (tmp_path / ".conspect").exists()


def test_conllu_is_read_back_by_another_parser(run, write_records):
    first, second = conllu.parse(run("analyze", write_records(TEXTS), "--conllu").out)
    assert first.metadata["text"] == "Acme didn't buy Zed."
    assert second.metadata["sent_id"] == "deal-2"
    verb = first.to_tree().token
    assert (verb["form"], verb["misc"]["Roles"]) == ("buy", "ARG0:1-1,ARGM-NEG:3-3,ARG1:5-5")
    assert first[1]["misc"] == {"SpaceAfter": "No", "TokenRange": "5:8"}


def test_csv_has_a_row_for_every_argument(run):
    out = run("analyze", "--text", "Acme bought Zed.", "--csv").out
    rows = [(row["verb"], row["role"], row["text"]) for row in csv.DictReader(io.StringIO(out))]
    assert rows == [("buy", "ARG0", "Acme"), ("buy", "ARG1", "Zed")]


def test_the_terminal_shows_who_did_what(run):
    lines = run("analyze", "-", "--tokens", stdin="She picked up the book.").out.splitlines()
    lines = [" ".join(line.split()) for line in lines]
    assert lines[1:5] == [
        "She picked up the book.",
        "pick up",
        "ARG0 who She",
        "ARG1 what the book",
    ]
    assert "4 book book NOUN NN 1 obj" in lines


@pytest.mark.parametrize("options", [[], ["--tokens"], ["--conllu"], ["--json"]])
def test_terminal_escapes_stay_text(run, write_records, options):
    source = write_records({"a\x1b[2J": "She ran `\x1b[2J` and\x9b \x1b]0;x\x07 left."})
    assert not {"\x1b", "\x9b", "\x07"} & set(run("analyze", source, *options).out)


def test_a_library_gives_what_its_sources_give(run, library_of, write_records):
    library = library_of(TEXTS)
    expected = list(conspect.analyze(write_records(TEXTS)))
    assert list(library.analyze()) == expected
    assert expected[0].sentences == conspect.analyze_text(TEXTS["deal"]).sentences
    ran = run("analyze", "--library", library.path, "--document", "deal", "--json")
    assert [line["document"] for line in ran.lines] == ["deal"]


def test_a_library_analyses_each_document_once(library_of):
    done = []
    library = library_of(TEXTS).view(progress=lambda stage, *counts: done.append(counts))
    first = list(library.analyze(documents="deal"))
    assert list(library.analyze())[:1] == first
    list(library.analyze())
    assert done == [(1, 1), (2, 2)]


@pytest.mark.parametrize("few", [0, 1000], ids=["processes", "threads"])
def test_results_do_not_depend_on_jobs(write_records, monkeypatch, few):
    monkeypatch.setattr("conspect.indexing.workers.FEW_BATCHES", few)
    source = write_records({str(n): f"The firm sold {n} cars. " * (n + 1) for n in range(6)})
    expected = list(conspect.analyze(source, jobs=1))
    monkeypatch.setattr("conspect.indexing.workers.INLINE_SECONDS", -1)
    monkeypatch.setattr("conspect.indexing.frames.BATCH_CHARACTERS", 50)
    assert list(conspect.analyze(source, jobs=2)) == expected


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--text", "a", "--json", "--conllu"], 2, "only one of"),
        (["a.md", "--text", "a"], 2, "only one of"),
        (["missing.md"], 1, "missing.md"),
        (["--library", "nowhere"], 1, "no library"),
    ],
)
def test_mistakes_get_a_message(run, arguments, code, message):
    assert message in run("analyze", *arguments, code=code).err


def test_an_undecodable_byte_keeps_the_offsets(run):
    (line,) = run("analyze", "--text", "Zo\udceb ran.", "--json").lines
    assert (line["text"], line["sentences"][-1]["end"]) == ("Zo? ran.", 8)
