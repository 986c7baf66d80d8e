import csv
import io

import openpyxl
import pytest
from selectolax.lexbor import LexborHTMLParser

import conspect
from conspect.evaluation.extraction import score_findings
from conspect.extraction.examples.example import Example, Filler, LabelledSpan, Link
from conspect.output.tables import write_table

REPORT = "A furnace exploded in the foundry."
GERMAN = (
    "Der Ofen ist gestern in der alten Gießerei explodiert, und niemand wurde dabei verletzt. " * 4
)


def test_json_has_a_line_for_every_document(learned, write_records, run):
    source = write_records({"a": REPORT, "b": "It is so.", "c": GERMAN, "d": ""})
    ran = run("extract", source, "--using", learned / "roles", "--json")
    assert [(line["document"], len(line["extractions"])) for line in ran.lines] == [
        ("a", 2),
        ("b", 0),
        ("c", 0),
        ("d", 0),
    ]
    assert "not English: 1, such as c" in ran.err


def test_a_table_of_documents_backs_its_cells_and_teaches_again(learned, incidents, tmp_path):
    reports, table = incidents / "reports", tmp_path / "table.xlsx"
    conspect.extract(reports, using=learned / "roles", output=table)
    header, *rows = openpyxl.load_workbook(table).active.values
    foundry = next(dict(zip(header, row, strict=True)) for row in rows if "foundry" in row[0])
    assert (len(rows), foundry["Equipment"], foundry["Substance"] or "") == (6, "furnace", "")
    assert foundry["Equipment (sentences)"].startswith("A furnace exploded")
    again = conspect.learn_dictionary(table, tmp_path / "again", documents=reports)
    assert again.labels == ("Equipment", "Injured", "Place", "Substance")


def test_a_table_of_findings_keeps_formulas_inert(learned, write_records, run):
    models = ("--using", learned / "roles", "--using", learned / "pairs")
    ran = run("extract", write_records({"=1+1": REPORT}), *models, "--csv", "--rows", "finding")
    rows = [
        (r["document"], r["role"], r["text"], r["tail"])
        for r in csv.DictReader(io.StringIO(ran.out))
    ]
    assert rows == [
        ("'=1+1", "Equipment", "furnace", ""),
        ("'=1+1", "Place", "foundry", ""),
        ("'=1+1", "located in", "furnace", "foundry"),
    ]


def test_markup_and_escapes_stay_text(learned, write_records, tmp_path, run):
    text = f"{REPORT}\n\n<script>alert(1)</script>"
    source, page = write_records({"<b>\x1b[2J": text}), tmp_path / "page.html"
    assert "\x1b" not in run("extract", source, "--using", learned / "roles").out
    run("extract", source, "--using", learned / "roles", "--output", page)
    parsed = LexborHTMLParser(page.read_text())
    assert parsed.css("script, b") == []
    assert parsed.css_first(".text").text() == text
    assert [mark.text() for mark in parsed.css(".text mark")] == ["furnace", "foundry"]


@pytest.mark.parametrize(
    ("options", "message"),
    [(("--using", "missing"), "there is no model"), (("--output", "a.doc"), ".xlsx or .html")],
)
def test_wrong_options_are_explained(incidents, run, options, message):
    assert message in run("extract", incidents / "reports", *options, code=1).err


@pytest.mark.parametrize("few", [0, 1000], ids=["processes", "threads"])
def test_workers_change_nothing(learned, incidents, monkeypatch, tmp_path, few):
    monkeypatch.setattr("conspect.indexing.workers.FEW_BATCHES", few)
    monkeypatch.setattr("conspect.extraction.applying.BATCH_CHARACTERS", 200)
    monkeypatch.setattr("conspect.indexing.workers.INLINE_SECONDS", 0)
    one, two = (
        conspect.Library(tmp_path, jobs=jobs).extract(
            incidents / "reports", using=learned / "roles"
        )
        for jobs in (1, 2)
    )
    assert one == two


def scored(kind, example, extractions=(), relations=()):
    spans = [conspect.Extraction(r, REPORT[a:b], a, b, 1, "", "") for r, a, b in extractions]
    pairs = [conspect.Relation(*relation, "", "", 1, "") for relation in relations]
    scores = score_findings(kind, [(example, conspect.Extracted("a", spans, pairs))])
    return {score.label: (score.right, score.found, score.expected) for score in scores}


def test_scores_match_fillers_loosely_names_exactly_and_relations_by_direction():
    document = conspect.Document("a", REPORT)
    fillers = Example(document, fillers=(Filler("E", ("kiln", "old furnace")), Filler("P", ("x",))))
    found = [("E", 0, 9), ("E", 2, 9), ("E", 26, 33)]
    assert scored("dictionary", fillers, found)["all"] == (1, 2, 2)
    assert scored("entities", Example(document, (LabelledSpan("E", 2, 9),)), found)["E"] == (
        1,
        3,
        1,
    )
    linked = Example(document, links=(Link("in", (2, 9), (26, 33)),))
    answers = [("in(e2,e1)", (22, 33), (2, 9)), ("in", (26, 33), (2, 9)), ("Other", (0, 1), (2, 9))]
    assert scored("relations", linked, relations=answers)["all"] == (1, 2, 1)


def test_evaluate_scores_a_model_and_draws_a_curve(learned, incidents, tmp_path, run):
    documents = ("--documents", incidents / "reports", "--json")
    ran = run(
        "evaluate", "model", incidents / "answers.csv", "--using", learned / "roles", *documents
    )
    overall = ran.lines[-1]
    assert (overall["label"], overall["expected"], overall["f1"] > 0.75) == ("all", 17, True)
    test, plot = ("--test", incidents / "answers.csv"), tmp_path / "curve.svg"
    sizes = ("--size", 2, "--size", 99, "--plot", plot)
    curve = run(
        "evaluate", "curve", "dictionary", incidents / "marked.csv", *test, *sizes, *documents
    )
    few, many = curve.lines
    assert (many["documents"], many["f1"]) == (24, overall["f1"])
    assert few["f1"] < many["f1"]
    assert "Marked documents" in plot.read_text()


@pytest.mark.parametrize("command", [("extract",), ("learn", "entities"), ("learn", "dictionary")])
def test_no_output_replaces_the_users_own_table(tmp_path, run, command):
    write_table(path := tmp_path / "marked.xlsx", [{"text": REPORT, "Place": "foundry"}])
    before = path.read_bytes()
    assert "another" in run(*command, path, "--output", path, code=1).err
    assert path.read_bytes() == before


def test_an_output_never_replaces_a_document(learned, run, tmp_path, monkeypatch):
    monkeypatch.setenv("CONSPECT_LIBRARY", str(tmp_path / "library"))
    table = tmp_path / "reports" / "march.csv"
    table.parent.mkdir()
    table.write_text(rows := f"id,text\na,{REPORT}\n")
    run("index", table.parent, "--fast")
    for sources in ([table], [table.parent], []):
        ran = run("extract", *sources, "--using", learned / "roles", "-o", table, code=1)
        assert "Write to another" in ran.err
        assert table.read_text() == rows
