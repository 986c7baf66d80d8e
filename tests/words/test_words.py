"""The `words` verbs, on a made-up world whose structure is known."""

import csv
import math
import random
import re

import numpy as np
import pytest
import rdflib
from rdflib.namespace import SKOS
from scipy.io import mmread
from scipy.sparse import csr_array
from scipy.stats import chi2_contingency

import conspect
from conspect.words.concordance import log_likelihood
from conspect.words.thesaurus import related
from conspect.words.word_context import ppmi, reduced

EATS = {"cow": "grass", "horse": "hay", "rabbit": "lettuce", "monkey": "fruit"}
BURNS = {"truck": "diesel", "car": "gasoline", "plane": "kerosene", "train": "coal"}
SENTENCES = [
    "The {animal} eats the {food}.",
    "The {animal} chews the {food}.",
    "The farmer feeds the hungry {animal} in the barn.",
    "The {food} grows in the green field.",
    "The {vehicle} burns the {fuel}.",
    "The {fuel} is consumed by the {vehicle}.",
    "The mechanic repairs the noisy {vehicle} in the garage.",
    "The refinery stores the {fuel} in a tank.",
    "The bank lends money to the customer.",
    "The fisherman catches trout on the muddy bank of the river.",
    "The fuel tax raises the gross domestic product.",
    "The minister announced a new tax.",
]


def world():
    chance = random.Random(0)

    def sentence():
        (animal, food), (vehicle, fuel) = (
            chance.choice([*pairs.items()]) for pairs in (EATS, BURNS)
        )
        return chance.choice(SENTENCES).format(animal=animal, food=food, vehicle=vehicle, fuel=fuel)

    texts = {f"day{number}.txt": " ".join(sentence() for _ in range(80)) for number in range(6)}
    return texts | {
        "note.txt": 'The gross domestic product (GDP) is a "sum" that measures '
        "a country's output. The GDP fell. A zebra ran."
    }


TEXTS = world()


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    folder = tmp_path_factory.mktemp("world")
    for name, text in TEXTS.items():
        (folder / name).write_text(text)
    with conspect.Library(tmp_path_factory.mktemp("library"), jobs=1) as library:
        library.index(folder, fast=True)
        yield library


def occurrences(pattern):
    return sum(len(re.findall(rf"\b{pattern}\b", text)) for text in TEXTS.values())


def test_similar_words_are_of_one_class(library):
    for word, others in (("Cows", EATS), ("truck", BURNS), ("diesel", BURNS.values())):
        found = library.words_similar(word, n=3)
        assert {found.query, *(near.word for near in found.items)} == set(others)


def test_an_acronym_and_its_term_are_one_word(library):
    found = library.words_context("GDP", n=1000)
    assert found == library.words_context("gross domestic product", n=1000)
    assert found.count == len(found.lines) == occurrences("(gross domestic product|GDP)")
    for line in found.lines:
        assert TEXTS[line.document.split("/")[-1]][line.start : line.end] == line.word
    assert {near.word for near in found.collocates[:3]} == {"fuel", "tax", "raise"}


def test_any_phrase_has_a_concordance(library):
    found = library.words_context("Growing in the green fields")
    assert found.count == occurrences("grows in the green field")
    assert {line.word for line in found.lines} == {"grows in the green field"}
    assert {near.word for near in found.collocates} == set(EATS.values())


def test_groups_part_the_farm_from_the_road(library):
    groups = library.words_groups(k=5, depth=2).items
    words = [word for group in groups for word in group.words]
    assert len(words) == len(set(words))
    for kind in (EATS, BURNS):
        (home,) = [group for group in groups if set(kind) & set(group.words)]
        assert not {"cow", "truck"} <= set(home.words)
    (whole,) = library.words_groups(k=1, depth=2).items
    assert sorted(word for part in whole.subgroups for word in part.words) == sorted(words)
    assert whole.subgroups[0].group == "1.1"


def test_senses(library):
    money, river = sorted(
        library.words_senses("bank").items, key=lambda sense: "river" in sense.words
    )
    assert "money" in money.words and "lends" in money.examples[0].text
    assert (money.count, river.count) == (occurrences("bank lends"), occurrences("muddy bank"))
    assert len(library.words_senses("mechanic").items) == 1
    assert library.words_senses("zebra").thin == "'zebra' has 1 of the 15 uses needed"


def test_analogies_follow_the_texts_pairs(library):
    for animal in ("horse", "rabbit", "monkey"):
        assert library.words_analogy("cow", "grass", animal).items[0].second == EATS[animal]
    assert "X burn Y" in library.words_analogy("car", "gasoline", "plane").items[0].patterns


def test_similar_pairs_patterns_and_relations(library):
    pairs = library.words_pairs("truck", "diesel", n=3).items
    assert {pair.first: pair.second for pair in pairs} | {"truck": "diesel"} == BURNS
    assert library.words_patterns("X burns Y").items[0].word == "X consume Y"  # from the passive
    assert library.words_patterns("eats").items[0].word == "X chew Y"
    relations = library.words_relations(k=6).items
    (eating,) = [relation for relation in relations if "X eat Y" in relation.patterns]
    assert {f"{animal} : {food}" for animal, food in EATS.items()} <= set(eating.pairs)
    assert "truck : diesel" not in eating.pairs


def test_thin_evidence_is_said(library, run):
    rare = run("words", "similar", "zebra", "--json", "--library", library.path)
    assert rare.lines == [
        {"query": "zebra", "items": [], "thin": "'zebra' has 1 of the 15 uses needed"}
    ]
    assert rare.err.startswith("thin evidence: 'zebra'")
    assert "words of English" in library.words_similar("cow").thin
    assert "never joins" in library.words_pairs("cow", "diesel").thin
    assert (
        "Did you mean 'rabbit'?"
        in run("words", "similar", "rabit", "--library", library.path, code=1).err
    )


def test_the_thesaurus_as_skos_and_csv(library, tmp_path):
    entries = {
        entry.term: entry for entry in library.words_thesaurus(output=tmp_path / "t.ttl").items
    }
    assert entries["fuel tax"].broader == ("tax",) and entries["tax"].narrower == ("fuel tax",)
    assert "horse" in entries["cow"].related
    graph = rdflib.Graph().parse(tmp_path / "t.ttl")
    labels = {concept: str(label) for concept, label in graph.subject_objects(SKOS.prefLabel)}
    assert sorted(labels.values()) == sorted(entries)
    links = {(labels[a], labels[b]) for a, b in graph.subject_objects(SKOS.related)}
    assert links == {(term, other) for term, entry in entries.items() for other in entry.related}
    assert not links & {("tax", "fuel tax"), ("fuel tax", "tax")}
    product = graph.value(predicate=SKOS.altLabel, object=rdflib.Literal("GDP", lang="en"))
    assert '"sum"' in graph.value(product, SKOS.definition)
    library.words_thesaurus(output=tmp_path / "t.csv")
    with (tmp_path / "t.csv").open(encoding="utf-8-sig") as table:
        assert [row["term"] for row in csv.DictReader(table)] == list(entries)


def test_words_for_query_expansion(library):
    found = related(library.snapshot(), library.workers, ["gdp", "cow", "zebra", "xyzzy"], 2)
    assert found["gdp"][0] == ("gross domestic product", 1.0)
    assert len(found["cow"]) == 2 and all(
        word in EATS and 0 < weight <= 1 for word, weight in found["cow"]
    )
    assert found["zebra"] == found["xyzzy"] == []


def test_the_term_document_matrix_has_its_names(library, run, tmp_path):
    for name in ("m.mtx", "m.csv"):
        run("words", "matrix", "-o", tmp_path / name, "--library", library.path)

    def read(name):
        with (tmp_path / name).open(encoding="utf-8-sig") as table:
            return list(csv.reader(table))

    header, *rows = read("m.csv")
    assert [[row[0]] for row in rows] == read("m.terms.csv")[1:]
    assert [[name] for name in header[1:]] == read("m.documents.csv")[1:]
    counts = {term: list(map(int, cells)) for term, *cells in rows}
    assert list(counts.values()) == mmread(tmp_path / "m.mtx").toarray().tolist()
    for term in ("cow", "fuel tax", "tax"):
        assert counts[term] == [TEXTS[name.split("/")[-1]].count(term) for name in header[1:]]


QUERIES = ["similar cow", "groups", "groups bank", "context cow", "analogy cow grass horse"]
QUERIES += ["pairs cow grass", "patterns eats", "relations", "thesaurus"]


@pytest.mark.parametrize("query", QUERIES)
def test_every_command_prints_three_ways(library, run, query):
    arguments = ["words", *query.split(), "--library", library.path]
    assert run(*arguments).out
    assert len(run(*arguments, "--json").lines) == 1
    assert len(run(*arguments, "--csv").out.splitlines()) > 1


@pytest.mark.parametrize("text", ["12 34", "The cow eats grass near the horse and the bank."])
def test_a_tiny_library_answers_or_says_why(library_of, run, text):
    library = library_of({"a": text})
    for query in QUERIES:
        ran = run("words", *query.split(), "--library", library.path, code=None)
        assert ran.err.startswith("error: " if ran.code else "thin evidence: ")


def test_ppmi_is_the_formula():
    counts = np.random.default_rng(0).poisson(1.5, (6, 5)).astype(float)
    contexts = counts.sum(axis=0) ** 0.75
    for (row, column), found in np.ndenumerate(ppmi(csr_array(counts)).toarray()):
        count, rarer = counts[row, column], min(counts[row].sum(), counts[:, column].sum())
        ratio = count / counts[row].sum() / (contexts[column] / contexts.sum())
        discount = count / (count + 1) * rarer / (rarer + 1)
        assert found == pytest.approx(math.log(max(ratio, 1)) * discount)


def test_the_sparse_solver_agrees_with_a_full_decomposition():
    matrix = np.random.default_rng(0).poisson(0.5, (60, 50)).astype(float)
    left, singular, _ = np.linalg.svd(matrix)
    expected = left[:, :5] * np.sqrt(singular[:5])
    expected /= np.linalg.norm(expected, axis=1, keepdims=True)
    found = reduced(csr_array(matrix), 5)
    np.testing.assert_allclose(found @ found.T, expected @ expected.T, atol=1e-3)


def test_log_likelihood_is_the_g_test():
    expected = chi2_contingency([[8, 92], [12, 4888]], False, "log-likelihood").statistic
    assert log_likelihood(np.array([8]), 100, np.array([20]), 5000) == pytest.approx([expected])


def test_a_rare_word_is_a_less_reliable_neighbour(library_of):
    texts = {f"{n}": "The cow eats grass. The horse eats grass. Cars burn fuel." for n in range(12)}
    library = library_of(texts | {"rare": "The yak eats grass. " * 3})
    scores = {near.word: near.score for near in library.words_similar("cow").items}
    assert scores["horse"] > 2 * scores["yak"] > 0


def test_a_word_is_found_in_any_form(library_of, run):
    text = (
        "Making Waves\n\n"
        + "A wave carries energy. The waves move water. The firm paid the women. "
        "Firms pay a woman. LLMs write text. An LLM writes text. " * 4 + "It is paid work."
    )
    library = library_of({"a": text})
    counts = {"waves": ("wave", 9), "women": ("woman", 8), "LLMs": ("LLM", 8), "paid": ("pay", 8)}
    for typed, (word, least) in counts.items():
        found = library.words_context(typed)
        assert (found.word, found.count >= least) == (word, True)
    assert library.graph("waves").edges
    for command in (["words", "context"], ["words", "similar"], ["words", "define"], ["graph"]):
        assert (
            "Showing 'wave' for 'waves'." in run(*command, "waves", "--library", library.path).err
        )
    assert "Showing" not in run("words", "context", "Wave", "--library", library.path).err


def test_one_words_entry_and_all_its_uses(library):
    assert library.words_define("taxes").narrower == ("fuel tax",)
    entry = library.words_define("GDP")
    assert entry.definition == entry.source.text and '"sum"' in entry.definition
    every = library.words_context("cow", n=1000).lines
    assert library.words_context("cow", n=5, offset=3).lines == every[3:8]
