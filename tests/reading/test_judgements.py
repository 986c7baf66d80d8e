import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from conspect.errors import InputError
from conspect.reading.judgements import read_judgements, read_queries


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    folder = tmp_path_factory.mktemp("judgements")

    def file(name, text):
        (folder / name).write_text(text, encoding="utf-8")
        return folder / name

    return file


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("q.jsonl", '{"_id": 1, "text": "moths, lamps"}\n{"id": "2", "text": "query"}'),
        ("q.json", '[\n {"id": 1, "text": "moths, lamps"},\n {"id": 2, "text": "query"}\n]'),
        ("q.json", '{"id": 1, "text": "moths, lamps"}\n{"id": 2, "text": "query"}\n'),
        ("q.txt", "moths, lamps\n\nquery\n"),
        ("q.tsv", "1\tmoths, lamps\n2\tquery\n"),
        ("q.csv", "My queries\nQuery ID;Question\n1;moths, lamps\n;\n2;query\n"),
        ("q.csv", 'text\n"moths, lamps"\nquery\n'),
        ("cran.qry", ".I 001\n.T\nmoths,\n.W\nlamps\n.I 002\n.A\nSomeone\n.W\nquery\n"),
        (
            "topics",
            "<top>\n<num> Number: 001\n<title> Topic: moths,\nlamps\n<desc> More.\n</top>\n"
            "<top><num>2</num><title>query</title></top>",
        ),
    ],
)
def test_queries_in_each_form(file, name, text):
    assert read_queries(file(name, text)) == {"1": "moths, lamps", "2": "query"}


def test_a_list_under_the_suffix_of_json_lines_is_named_as_one(file):
    with pytest.raises(InputError, match=r"line 1, opens a list.*\.json\."):
        read_queries(file("q.jsonl", '[\n {"id": 1, "text": "moths"}\n]'))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("qrels", "1 0 a 2\n1  0  b 0\n\n2 Q0 a 1\n"),
        ("qrels.txt", "1\t0\ta\t2\n1\t0\tb\t0\n2\t0\ta\t1"),
        ("qrels.tsv", "query-id\tcorpus-id\tscore\n1\ta\t2\n1\tb\t0\n2\ta\t1\n"),
        ("qrels.txt", "query document grade\n1 a 2\n1 b 0\n2 a 1\n"),
        ("qrels.tsv", '"1"\t"a"\t"2"\n"1"\t"b"\t"0"\n"2"\t"a"\t"1"\n'),
        ("qrels.csv", "1,a,2\n1,b,0\n2,a,1\n"),
        ("qrels.csv", "Judged in May\nRelevance;Document;Query\n2,0;a;1\nno;b;1\nYes;a;2\n"),
        (
            "qrels.jsonl",
            '{"query_id": 1, "doc_id": "a", "relevance": 2}\n'
            '{"query_id": 1, "doc_id": "b", "relevance": false}\n'
            '{"query-id": 2, "corpus-id": "a", "score": 1.0}',
        ),
    ],
)
def test_judgements_in_each_form(file, name, text):
    assert read_judgements(file(name, text)) == {"1": {"a": 2, "b": 0}, "2": {"a": 1}}


def test_smart_judgements(file):
    cisi = file("CISI.REL", "     1     28\t0\t0.000000\n     1     35\t0\t0.000000\n")
    assert read_judgements(cisi) == {"1": {"28": 1, "35": 1}}
    assert read_judgements(file("qrels.text", "01 0756  0 0\n")) == {"1": {"756": 1}}
    cranfield = file("cranqrel", "1 184 1 \n1 29 4 \n1 486 -1\n")
    assert read_judgements(cranfield) == {"1": {"184": 4, "29": 1, "486": 0}}


@pytest.mark.parametrize(
    ("reader", "name", "text", "message"),
    [
        (
            read_queries,
            "q.jsonl",
            '{"id": 1, "text": "a"}\n{"id": 1, "text": "b"}',
            "line 2, reuses",
        ),
        (read_queries, "q.jsonl", '{"id": 1}', "line 1, has no `text`"),
        (read_queries, "q.txt", "\n", "no queries"),
        (read_judgements, "j", "1 0 a 1\n1 0 a 2\n", "line 2, grades 'a' a second way"),
        (read_judgements, "j", "1 0 a 1\n1 0 b 0.5\n", "line 2, has the grade '0.5'"),
        (read_judgements, "j", "1 0 a 1\n1 b 1\n", "line 2, has 3 fields"),
        (read_judgements, "j", "1 Q0 a 1 2.5 bm25\n", "line 1, has 6 fields"),
        (read_judgements, "j.csv", "query,document,stars\n1,a,0\n", "no column named 'score'"),
        (read_judgements, "j.csv", "query,document,grade\n1,a,\n", "line 2, has the grade ''"),
    ],
)
def test_a_fault_is_named_with_its_line(file, reader, name, text, message):
    with pytest.raises(InputError, match=message):
        reader(file(name, text))


PIECES = [*'\n\t ,;"{}#-01a\f', "query", "document", "score", "1e99", ".I 1\n.W\n", "<top>", "²"]


@settings(max_examples=300)
@given(
    st.sampled_from(["a", "a.csv", "a.jsonl", "a.xlsx", "a.gz"]), st.lists(st.sampled_from(PIECES))
)
def test_any_text_is_read_or_refused_cleanly(file, name, pieces):
    for reader in (read_queries, read_judgements):
        try:
            found = reader(file(name, "".join(pieces)))
        except InputError as error:
            assert name in str(error)
        else:
            assert found and all(found)
