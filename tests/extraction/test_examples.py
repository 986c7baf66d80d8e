"""Every way of writing the same annotations gives the same examples."""

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from conspect import Document, InputError
from conspect.extraction.examples.example import LabelledSpan, Link
from conspect.extraction.examples.reader import ExampleReader, word_lists
from conspect.indexing.workers import Workers

TEXT = "Acme Steel opened in Lyon"
MARKS = [LabelledSpan("LOC", 21, 25), LabelledSpan("ORG", 0, 10)]
LINK = Link("in", (0, 10), (21, 25))
SPANS = '[{"start": 0, "end": 11, "label": "ORG"}, {"start": 21, "end": 25, "role": "LOC"}]'


@pytest.fixture
def read(tmp_path):
    def examples(name, content):
        (tmp_path / name).write_bytes(content.encode())
        named = [
            Document("news/Acme.txt", TEXT),
            Document("a/x.txt", "x"),
            Document("b/x.txt", "y"),
        ]
        return ExampleReader(Workers(1), lambda: named).examples(tmp_path / name)

    return examples


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.iob2",
            "# text = Acme Steel opened in Lyon\n1\tAcme\tB-ORG\t-\tann\n2\tSteel\tI-ORG\t-\tann\n"
            "3\topened\tO\t-\t-\n4\tin\tO\t-\t-\n5\tLyon\tB-LOC\tB-ORG\tO\n",
        ),
        ("a.bio", "Acme\tB-ORG\nSteel\tI-ORG\nopened\tO\nin\tO\nLyon\tB-LOC\n"),
        ("a.tsv", "Acme\tB-ORG\r\nSteel\tE-ORG\r\nopened\tO\r\nin\tO\r\nLyon\tS-LOC"),
        (
            "a.txt",
            "-DOCSTART- O\n\nAcme N I-ORG\nSteel N I-ORG\nopened V O\nin P O\nLyon N I-LOC\n",
        ),
        ("a.jsonl", f'{{"text": "{TEXT}", "spans": {SPANS}}}'),
        ("a.jsonl", f'{{"document": "acme.txt", "extractions": {SPANS}}}'),
        ("a.jsonl", f'{{"text": "{TEXT}", "label": [[0.0, "10", "ORG"], [21, 25, "LOC"]]}}'),
        ("a.jsonl", f'{{"Text": "{TEXT}", "roles": {{"ORG": [["acme  steel"]], "LOC": "Lyon"}}}}'),
        ("a.csv", f"Text;ORG;LOC;Date\n{TEXT};Acme Steel;Lyon;2024-01-02\n"),
        ("a.csv", "id,text,ORG,LOC\nAcme.txt,,Acme Steel,Lyon\n7,,,\n"),
        ("a.csv", "File,ORG,LOC\nAcme,Acme Steel,n/a\nnews\\Acme.txt,,Lyon\n"),
    ],
)
def test_spans(read, name, content):
    [example] = read(name, content)
    assert (example.document.text, sorted(example.all_spans())) == (TEXT, MARKS)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", f"text,head,tail,label\n{TEXT},Acme Steel,lyon,in\n"),
        (
            "a.jsonl",
            f'{{"text": "{TEXT}", "head": [21, 25], "tail": [0, 10], "label": "in(e2,e1)"}}',
        ),
        (
            "a.jsonl",
            '{"id": "acme", "relations": [{"head": [0,10], "tail": [21,25], "label": "in"}]}',
        ),
    ],
)
def test_relations(read, name, content):
    assert [link.plain() for link in read(name, content)[0].links] == [LINK]


def test_brat_offsets_count_the_line_ends_of_the_file(read, tmp_path):
    (tmp_path / "a.txt").write_bytes(f"\r\n\r\n{TEXT}".encode())
    [example] = read(
        "a.ann", "T1\tORG 4 14\tAcme Steel\nT2\tLOC 25 29\tLyon\nR1\tin Arg1:T1 Arg2:T2\n"
    )
    assert [example.document.text[s.start : s.end] for s in example.spans] == ["Lyon", "Acme Steel"]
    assert example.links == (Link("in", (2, 12), (23, 27)),)


def test_spellings_of_one_label_or_string_fall_together(read):
    rows = ["Cafe\u0301 A,Café,A,near", "Café B,Café,B,near", "Café C,Café,C,Near."]
    examples = read("a.csv", "\n".join(["text,head,tail,label", *rows]))
    assert [example.links[0][:2] for example in examples] == [("near", (0, n)) for n in (5, 4, 4)]


def test_a_spreadsheet_s_number_names_the_file_that_has_its_zeros(tmp_path):
    (table := tmp_path / "marked.csv").write_text("document,Place\n7,Lyon\n")
    [example] = ExampleReader(Workers(1), lambda: [Document("news/007.txt", TEXT)]).examples(table)
    assert example.document.id == "news/007.txt"


def test_a_class_of_words_is_one_in_either_form_of_its_accents(tmp_path):
    (table := tmp_path / "seeds.csv").write_text(
        "class,word\nÉtat,Ohio\nE\u0301tat,Utah\n", "utf-8"
    )
    assert word_lists(table) == {"État": ["Ohio", "Utah"]}


def test_examples_may_be_one_json_list(read):
    record = f'{{"text": "{TEXT}", "spans": {SPANS}}}'
    assert read("a.json", f"[\n{record}\n]")[0].spans == read("a.jsonl", record)[0].spans != ()


def test_folders_tell_relevance(tmp_path):
    for side in ("Relevant", "irrelevant"):
        (tmp_path / side).mkdir()
        (tmp_path / side / "a.txt").write_text(f"A {side} text.")
    assert [e.relevant for e in ExampleReader(Workers(1)).examples(tmp_path)] == [True, False]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bio", "Acme\tB-ORG\nSteel\n", "line 2, is 'Steel'"),
        ("a.bio", "\n\n", "no examples"),
        ("a.jsonl", '\n{"text": "ab", "spans": [[0, 9, "X"]]}', "line 2, has the span 0 to 9"),
        ("a.jsonl", '{"text": "ab", "spans": [[0, 1.5, "X"]]}', "whole numbers"),
        ("a.jsonl", '{"text": "ab", "head": [0, 1], "tail": [1, 2]}', "no `label`"),
        ("a.jsonl", '{"text": "ab", "roles": ["a"]}', "no object under `roles`"),
        ("a.jsonl", '{"text": "ab", "relevant": "perhaps"}', "yes or no"),
        ("a.csv", "document,ORG\nmissing.txt,Acme\n", "line 2, .* `documents`"),
        ("a.csv", "document,ORG\nx.txt,Acme\n", "a/x.txt and b/x.txt"),
        ("a.csv", "story,ORG\nab,a\n", "no column named 'text'"),
        ("a.csv", "text,head,tail,label\na b,a,c,in\n", "'c', which is not in its text"),
    ],
)
def test_a_fault_is_named_with_its_line(read, name, content, message):
    with pytest.raises(InputError, match=message):
        read(name, content)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.txt", "# seeds\nTool: saw, power drill\nGas: argon\n"),
        ("a.txt", "Tool:\nsaw\npower drill\n\nGas:\nargon\n"),
        ("a.csv", "Tool,Gas\nsaw,argon\npower drill,\n"),
        ("a.csv", "Word;Class\nsaw;Tool\nargon;Gas\npower drill;tool\n"),
    ],
)
def test_word_lists(tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert word_lists(tmp_path / name) == {"Tool": ["saw", "power drill"], "Gas": ["argon"]}


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(["a", "#", " ", "\t", "\n", "O", "B-X", "I-X", "I-Y", "E-X"])))
def test_any_bio_file_is_refused_or_gives_spans_of_its_words(read, parts):
    try:
        examples = read("a.bio", "".join(parts))
    except InputError:
        return
    marked = [e.document.text[span.start : span.end] for e in examples for span in e.spans]
    assert all(text and text == text.strip() for text in marked)
