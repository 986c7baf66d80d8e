"""Each ranker's scores against an independent calculation."""

import random
from collections import Counter
from math import log

import bm25s
import numpy as np
import pytest
from scipy import stats
from sklearn.feature_extraction.text import TfidfVectorizer

import conspect

MU, DELTA = 200, 0.6


def scores(library, query, ranker, **choices):
    return dict(library.rank([query], 1000, ranker=ranker, **choices)[0])


@pytest.fixture(scope="module")
def bags(texts):
    return {id: Counter(text.split()) for id, text in texts.items()}


@pytest.fixture(scope="module")
def background(bags):
    total = sum(bags.values(), Counter())
    return {word: count / total.total() for word, count in total.items()}


def matching(bags, query):
    return {id: bag for id, bag in bags.items() if bag.keys() & set(query.split())}


@pytest.mark.parametrize(("k1", "b"), [(1.5, 0.75), (0.9, 0.4)])
def test_bm25_is_bm25s(made_up, texts, queries, k1, b):
    oracle = bm25s.BM25(k1=k1, b=b, method="lucene")
    oracle.index([text.split() for text in texts.values()], show_progress=False)
    for query in queries:
        expected = {
            id: s for id, s in zip(texts, oracle.get_scores(query.split()), strict=True) if s
        }
        found = scores(made_up, query, "bm25", parameters={"k1": k1, "b": b})
        assert found == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("n", [1, 3, 10, 100])
def test_skipping_postings_loses_no_hit(made_up, queries, n):
    every = made_up.rank(queries, 1000, ranker="bm25")
    assert made_up.rank(queries, n, ranker="bm25") == [full[:n] for full in every]
    assert made_up.rank(queries * 30, n, ranker="bm25") == [full[:n] for full in every] * 30


@pytest.mark.parametrize("jobs", [1, 2, 5])
def test_a_batch_in_halves_ranks_each_query_as_it_would_alone(fast_course, monkeypatch, jobs):
    queries = ["pointer address", '"for loop"', "the", "zzz", "array of strings"] * 121
    alone = {query: fast_course.rank([query], ranker="bm25")[0] for query in set(queries)}
    monkeypatch.setattr("conspect.search.retrieval.LEAST_HALVED", 2)
    monkeypatch.setattr("conspect.search.retrieval.BATCH_QUERIES", 200)
    with conspect.Library(fast_course.path, jobs=jobs) as library:
        assert library.rank(queries, ranker="bm25") == [alone[query] for query in queries]


def test_windows_of_rows_lose_no_hit(library_of):
    chance, words = random.Random(5), [f"w{number}x" for number in range(300)]
    zipf = [1 / rank for rank in range(1, 301)]
    some = [" ".join(chance.choices(words, zipf, k=chance.randint(3, 12))) for _ in range(15_000)]
    library = library_of({f"d{number}": text for number, text in enumerate(some)})
    asked = [" ".join(text.split()[:5]) for text in some[::160]]
    every = library.rank(asked, 101, ranker="bm25")
    for times in (1, 2):  # a large batch has a kernel of its own
        assert (
            library.rank(asked * times, 10, ranker="bm25") == [full[:10] for full in every] * times
        )


def test_tfidf_is_the_cosine(made_up, texts, queries):
    oracle = TfidfVectorizer(sublinear_tf=True, analyzer=str.split).fit(texts.values())
    holders = (oracle.transform(texts.values()) > 0).sum(axis=0).A1
    oracle.idf_ = np.log(1 + (len(texts) - holders + 0.5) / (holders + 0.5))
    for query in queries:
        cosines = (oracle.transform(texts.values()) @ oracle.transform([query]).T).toarray().ravel()
        expected = {id: cosine for id, cosine in zip(texts, cosines, strict=True) if cosine}
        assert scores(made_up, query, "tfidf") == pytest.approx(expected)


ESTIMATES = {
    "dirichlet": lambda c, n, p, v: (c + MU * p) / (n + MU),
    "jelinek-mercer": lambda c, n, p, v: (1 - DELTA) * c / n + DELTA * p,
    "add-one": lambda c, n, p, v: (c + 1) / (n + v),
    "two-stage": lambda c, n, p, v: 0.7 * (c + MU * p) / (n + MU) + 0.3 * p,
}


@pytest.mark.parametrize("name", ESTIMATES)
def test_query_likelihood(made_up, bags, background, queries, name):
    for query in queries:
        expected = {
            id: sum(
                log(ESTIMATES[name](bag[word], bag.total(), background[word], len(background)))
                for word in query.split()
            )
            for id, bag in matching(bags, query).items()
        }
        assert scores(made_up, query, name) == pytest.approx(expected)


def test_document_likelihood(made_up, bags, background, queries):
    for query in queries:
        asked = Counter(query.split())
        model = {
            w: (1 - DELTA) * asked[w] / asked.total() + DELTA * p for w, p in background.items()
        }
        expected = {
            id: np.mean([log(model[word] / background[word]) for word in bag.elements()])
            for id, bag in matching(bags, query).items()
        }
        assert scores(made_up, query, "document-likelihood") == pytest.approx(expected)


def assert_equal_but_for_a_constant(found, expected):
    assert found.keys() == expected.keys()
    assert np.ptp([found[id] - expected[id] for id in found]) < 1e-8


def test_gamma_poisson_ranks_as_dirichlet(made_up, queries):
    for query in queries:
        assert_equal_but_for_a_constant(
            *(scores(made_up, query, r) for r in ("poisson", "dirichlet"))
        )


def test_bernoulli_covers_the_whole_vocabulary(made_up, bags, queries):
    holders = Counter(word for bag in bags.values() for word in bag)
    for query in queries:
        asked = [word in query.split() for word in holders]
        expected = {
            id: stats.bernoulli.logpmf(
                asked,
                [((w in bag) + MU * n / (len(bags) + 1)) / (1 + MU) for w, n in holders.items()],
            ).sum()
            for id, bag in matching(bags, query).items()
        }
        assert_equal_but_for_a_constant(scores(made_up, query, "bernoulli"), expected)


def poisson_tables(bags, background, query, mu):
    """P(w|d) and P(w|C) for the query's words and, last, all other words as one."""
    asked = Counter(query.split())
    shares = np.array([background[word] for word in asked])
    rates = [(np.array([bag[w] for w in asked]) + mu * shares) / (bag.total() + mu) for bag in bags]
    rates = np.array([*rates, shares])
    rates = np.column_stack([rates, np.maximum(1 - rates.sum(axis=1), 0)])
    table = stats.poisson.pmf([*asked.values(), 0], rates * asked.total())
    return table[:-1], table[-1]


@pytest.mark.parametrize(
    ("smoothing", "mu", "delta", "rounds"),
    [("interpolated", 0, 0.6, 0), ("two-stage", MU, 0.3, 0), ("per-term", MU, 0.3, 3)],
)
def test_poisson_mixtures(made_up, bags, background, queries, smoothing, mu, delta, rounds):
    for query in queries:
        held = matching(bags, query)
        own, common = poisson_tables(held.values(), background, query, mu)
        deltas, belief = np.full(len(common), delta), np.ones(len(held))
        for _ in range(rounds):
            mixture = (1 - deltas) * own + deltas * common
            belief *= mixture.prod(axis=1)
            belief /= belief.sum()
            deltas = belief @ (deltas * common / mixture)
            deltas[-1] = deltas[:-1].mean()
        totals = np.log((1 - deltas) * own + deltas * common).sum(axis=1)
        found = scores(made_up, query, "poisson", smoothing=smoothing)
        assert found == pytest.approx(dict(zip(held, totals, strict=True)))


def test_rm3_is_dirichlet_on_the_relevance_model(library_of):
    texts = {"a": "otter river otter", "b": "otter stone", "c": "river reed", "d": "moon"}
    bags = {id: Counter(text.split()) for id, text in texts.items()}
    total = sum(bags.values(), Counter())

    def chance(word, bag):
        return (bag[word] + MU * total[word] / total.total()) / (bag.total() + MU)

    model = Counter()
    for bag in (bags["a"], bags["b"]):
        model.update({w: c / bag.total() * chance("otter", bag) for w, c in bag.items()})
    query = {w: 0.4 * p / model.total() + 0.6 * (w == "otter") for w, p in model.items()}
    expected = {id: sum(p * log(chance(w, bags[id])) for w, p in query.items()) for id in "abc"}
    assert scores(library_of(texts), "otter", "rm3") == pytest.approx(expected)
