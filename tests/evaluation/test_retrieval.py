import math
import random
from pathlib import Path

import pytest
from scipy.stats import ttest_rel

from conspect import InputError
from conspect.evaluation.comparison import holm, paired_p
from conspect.evaluation.retrieval import CURVE, MEASURES, RECALLS, JudgedQueries, score

EXAMPLES = Path(__file__).parents[2] / "examples"
FILES = ("--queries", EXAMPLES / "queries.jsonl", "--judgements", EXAMPLES / "judgements.tsv")
TEXTS = {"week/moths.md": "Moths fly to lamps.", "b": "Bees make honey.", "c": "Lamps burn oil."}


def test_measures_equal_their_definitions():
    judgements = {"q": {"a": 2, "b": 1, "c": 1, "x": -1}, "unanswered": {"a": 1}}
    scores = score(JudgedQueries({"q": "", "unanswered": ""}, judgements, []), {"q": list("xayb")})
    ideal = 2 + 1 / math.log2(3) + 1 / math.log2(4)
    assert scores["ndcg10"] == pytest.approx([(2 / math.log2(3) + 1 / math.log2(5)) / ideal, 0])
    assert scores["map"] == pytest.approx([(1 / 2 + 2 / 4) / 3, 0])
    assert scores["precision10"] == pytest.approx([0.2, 0])
    assert scores["recall100"] == pytest.approx([2 / 3, 0])
    assert scores["mrr"] == scores["precision_at_0.0"] == [0.5, 0]
    assert scores["precision_at_1.0"] == [0, 0]


def test_measures_equal_trec_evals():
    oracle = pytest.importorskip("ir_measures", reason="it has no wheel for Linux on ARM")
    named = [oracle.nDCG @ 10, oracle.AP, oracle.P @ 10, oracle.R @ 100, oracle.RR]
    names = dict(zip(named + [oracle.IPrec @ at for at in RECALLS], MEASURES + CURVE, strict=True))
    draw, ids = random.Random(1), [f"d{number}" for number in range(150)]
    grades = {
        str(query): {"d0": 1} | {id: draw.randint(0, 3) for id in draw.sample(ids[1:], query)}
        for query in range(60)
    }
    ranked = {query: draw.sample(ids, draw.randint(1, 150)) for query in grades}
    scores = score(JudgedQueries(dict.fromkeys(grades, ""), grades, []), ranked)
    run = {query: {id: -float(at) for at, id in enumerate(own)} for query, own in ranked.items()}
    for each in oracle.pytrec_eval.iter_calc(names, grades, run):
        assert scores[names[each.measure]][int(each.query_id)] == pytest.approx(each.value), each


def test_the_paired_test_equals_scipys():
    draw = random.Random(1)
    first, second = ([draw.random() + shift for _ in range(20)] for shift in (0, 0.1))
    assert paired_p(first, second) == pytest.approx(ttest_rel(first, second).pvalue)
    assert paired_p(first, first) == paired_p([1], [0]) == 1


def test_holms_correction():
    assert holm([0.04, 0.01, 0.03, 0.9]) == pytest.approx([0.09, 0.04, 0.09, 0.9])


def test_files_may_be_judged_by_the_end_of_their_id(library_of):
    result = library_of(TEXTS).evaluate(
        {"1": "moths", "2": "honey", "3": "oil"},
        {"1": {"moths": 1}, "2": {"b": 1, "gone": 1}, "4": {"c": 1}},
        rankers=["bm25"],
    )
    assert [(row.query, row.map) for row in result.per_query] == [("1", 1), ("2", 0.5)]
    assert (result.rankers[0].queries, result.rankers[0].map) == (2, 0.75)
    assert [note.rpartition("(")[2] for note in result.notes] == ["'3').", "'4').", "'gone')."]


def test_judgements_may_spell_a_number_another_way(library_of):
    library = library_of({"007": "Moths fly to lamps.", "1103": "Bees make honey."})
    judged = {"1.0": {"7": 1}, "2.0": {"1,103": 1}}
    result = library.evaluate({"1": "moths", "2": "honey"}, judged, rankers=["bm25"])
    assert [(row.query, row.map) for row in result.per_query] == [("1", 1), ("2", 1)]
    assert not result.notes


def test_cranfields_judgements_count_queries_by_position(library_of):
    queries = {"1": "moths", "2": "honey", "4": "oil"}
    judgements = {"1": {"week/moths.md": 1}, "2": {"b": 1}, "3": {"c": 1}}
    result = library_of(TEXTS).evaluate(queries, judgements, rankers=["bm25"])
    assert (result.rankers[0].queries, result.rankers[0].map) == (3, 1)
    assert "position" in result.notes[0]


@pytest.mark.parametrize(
    ("judgements", "message"),
    [
        ({"other": {"b": 1}}, "no query is judged"),
        ({"q": {"b": 0}}, "no query has a relevant document"),
        ({"q": {"gone": 1}}, "no relevant document is in the library"),
        ({"q": {"moths.md": 1}}, "could be 'old/moths.md', 'week/moths.md'"),
    ],
)
def test_files_that_do_not_fit_are_refused(library_of, judgements, message):
    with pytest.raises(InputError, match=message):
        library_of(TEXTS | {"old/moths.md": "Moths."}).evaluate({"q": "moths"}, judgements)


def test_the_command_compares_before_and_after_expansion(run, fast_course, tmp_path):
    plot, options = tmp_path / "curves.svg", ("--library", fast_course.path, *FILES)
    chosen = ("--ranker", "bm25,tfidf", "--expand", "--plot", plot)
    rows = run("evaluate", *options, *chosen, "--json").lines
    assert [(row["ranker"], row["against"]) for row in rows] == [
        ("bm25", None),
        ("bm25+rm3", "bm25"),
        ("tfidf", "bm25"),
        ("tfidf+rm3", "tfidf"),
    ]
    assert all(row["ndcg10"] > 0.6 and len(row["precision_at_recall"]) == 11 for row in rows)
    assert "tfidf+rm3" in plot.read_text()
    assert "nDCG@10" in run("evaluate", *options).out
    assert len(run("evaluate", *options, "--ranker", "bm25", "--per-query", "--json").lines) == 14


def test_mistakes_in_the_command(run, fast_course, tmp_path):
    options = ("--library", fast_course.path, *FILES)
    assert "--queries" in run("evaluate", code=2).err
    assert "no 'best'" in run("evaluate", *options, "--ranker", "best", code=2).err
    assert ".png" in run("evaluate", *options, "--plot", tmp_path / "a.bmp", code=1).err


def test_an_option_before_a_subcommand_is_not_ignored(run, tmp_path):
    ran = run("evaluate", "--library", tmp_path, "clusters", code=2)
    assert "put --library after `clusters`" in ran.err
