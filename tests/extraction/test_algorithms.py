"""The numeric parts, each against brute force or a published value."""

import itertools
from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import optimize
from sklearn.linear_model import LogisticRegression

from conspect.algebra.lbfgs import MEMORY, minimize
from conspect.extraction.calibration import fit_platt
from conspect.extraction.dictionaries.basilisk import rlogf
from conspect.extraction.entities import crf
from conspect.extraction.relations.composite_kernel import flattened, forest_of
from conspect.extraction.relations.pairs import TreeNode
from conspect.extraction.relations.tree_kernel import Paths, path_gram, tree_gram
from conspect.extraction.tables import pieces
from conspect.extraction.wide_and_deep import (
    Inputs,
    Schedule,
    averaged,
    logistic_loss,
    runs_of,
    single_precision,
    train,
)


@pytest.mark.parametrize("seed", range(5))
def test_the_crf_agrees_with_enumerating_every_tagging(seed):
    random = np.random.default_rng(seed)
    scores = 2 * random.standard_normal((5, 5), np.float32)
    transitions = crf.bio_transitions(2) + random.standard_normal((6, 5), np.float32)
    bounds = np.array([0, 1, 5])
    marginals, counts = np.zeros((5, 5)), np.zeros((6, 5))
    for first, end in itertools.pairwise(bounds):
        paths = np.array(list(itertools.product(range(5), repeat=end - first)))
        before = np.column_stack([np.full(len(paths), 5), paths[:, :-1]])
        totals = (scores[np.arange(first, end), paths] + transitions[before, paths]).sum(axis=1)
        chances = np.exp(totals.astype(float))[:, None] / np.exp(totals.astype(float)).sum()
        np.add.at(marginals, (np.arange(first, end)[None], paths), chances)
        np.add.at(counts, (before, paths), chances)
    ours = crf.marginals(scores, transitions, bounds)
    assert ours[0] == pytest.approx(marginals, abs=1e-4)
    assert ours[1] == pytest.approx(counts, abs=1e-4)


def test_spans_come_from_the_marginals_and_never_overlap():
    chances = np.array(
        [
            [0.1, 0.9, 0.0, 0.0, 0.0],
            [0.0, 0.0, 0.6, 0.4, 0.0],
            [0.7, 0.3, 0.0, 0.0, 0.0],
            [0.0, 0.0, 0.0, 1.0, 0.0],
        ],
        np.float32,
    )
    assert crf.likely_spans(chances, 0.35) == [(0, 1, 0, pytest.approx(0.6)), (3, 3, 1, 1.0)]


def test_the_path_kernel_gives_the_papers_eighteen():
    actions = "his PRP PERSON|>|actions NNS Noun|<|in IN|<|Brcko NNP Noun LOCATION"
    arrival = "his PRP PERSON|>|arrival NN Noun|<|in IN|<|Beijing NNP Noun LOCATION"
    numbers = {"": -1}
    steps = [
        [numbers.setdefault(symbol, len(numbers)) for symbol in [*step.split(), "", "", ""][:4]]
        for step in f"{actions}|{arrival}|his|>|actions".split("|")
    ]
    paths = Paths(np.array([0, 7, 14, 17]), np.array(steps, np.int32))
    assert path_gram(paths, paths, False)[0, 1:].tolist() == [18, 0]


def fragments(node):
    """Every partial tree at this node: any subsequence of its children, each cut in any way."""
    choices = [[None, *fragments(child)] for child in node.children]
    return [(node.label, tuple(filter(None, chosen))) for chosen in itertools.product(*choices)]


def everywhere(node):
    return sum(map(everywhere, node.children), Counter(fragments(node)))


def size(fragment):
    return 1 + sum(map(size, fragment[1]))


LABELS = st.sampled_from("ab")
TREES = st.recursive(
    st.builds(TreeNode, LABELS, st.just(())),
    lambda below: st.builds(TreeNode, LABELS, st.lists(below, max_size=3)),
    max_leaves=5,
)


@settings(max_examples=40)
@given(TREES, TREES)
def test_the_tree_kernel_counts_shared_fragments(one, other):
    left, right = everywhere(one), everywhere(other)
    expected = sum(left[each] * right[each] * 0.4 ** size(each) for each in left)
    forest = forest_of(*zip(flattened(one), flattened(other), strict=True))
    assert tree_gram(forest, forest, 0.4, False)[0, 1] == pytest.approx(expected, rel=1e-4)


def test_the_network_learns_what_no_line_separates_and_what_only_a_name_tells():
    dense = np.random.default_rng(0).choice([-1, 1], (400, 2)).astype(np.float32)
    names = [[f"word {row % 4}"] for row in range(400)]
    wanted = np.column_stack([dense[:, 0] == dense[:, 1], np.arange(400) % 4 == 0])
    inputs, rows = Inputs.named(names, dense), runs_of(np.arange(401))
    loss = logistic_loss(wanted, np.zeros(wanted.shape, np.float32))
    schedule = Schedule(epochs=30, hidden=16, batch=32, dense_dropout=0, dense_rate=0.01)
    one, other = (train(inputs, some, 2, loss, schedule) for some in (rows, rows[:300]))
    assert ((one.scores(inputs) > 0) == wanted).all()
    mean = (one.scores(inputs) + other.scores(inputs)) / 2
    assert averaged([one, other]).scores(inputs) == pytest.approx(mean, abs=1e-4)


def test_every_finite_half_is_widened_as_numpy_widens_it():
    halves = np.arange(2**16, dtype=np.uint16).view(np.float16)
    halves, rows = halves[np.isfinite(halves)].reshape(-1, 4), np.arange(15_872)[::-1].copy()
    assert single_precision(halves, rows).tobytes() == halves[rows].astype(np.float32).tobytes()


def logistic_problem(seed):
    random = np.random.default_rng(seed)
    columns = random.standard_normal((200, 12)) * np.geomspace(0.1, 10, 12)
    return columns, columns @ random.standard_normal(12) + random.logistic(size=200) > 0


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("precision", [np.float32, np.float64])
def test_lbfgs_gets_as_far_as_scipy_s_in_as_many_steps(seed, precision):
    columns, right = logistic_problem(seed)

    def loss(weights):
        scores = columns @ weights
        value = np.logaddexp(0, scores).sum() - scores @ right + weights @ weights / 2
        slope = columns.T @ ((1 + np.tanh(scores / 2)) / 2 - right) + weights
        return float(value), slope.astype(weights.dtype)

    options = {"maxiter": 40, "maxcor": MEMORY}
    theirs = optimize.minimize(loss, np.zeros(12), jac=True, method="L-BFGS-B", options=options)
    ours = minimize(loss, np.zeros(12, precision), 40)
    assert ours.dtype == precision
    assert loss(ours)[0] == pytest.approx(theirs.fun, rel=0.01)


@pytest.mark.parametrize("seed", range(5))
def test_platt_scaling_is_logistic_regression(seed):
    columns, right = logistic_problem(seed)
    oracle = LogisticRegression(fit_intercept=False, solver="newton-cg", tol=1e-10)
    expected = oracle.fit(columns, right).coef_[0]
    assert fit_platt(columns, right, np.zeros(12), np.ones(12)) == pytest.approx(expected, abs=2e-3)


def test_with_no_examples_platt_scaling_keeps_the_usual_weights():
    assert fit_platt(np.empty((0, 2)), np.empty(0), np.array([1, 2]), np.ones(2)).tolist() == [1, 2]


def test_a_pattern_ranks_by_purity_and_by_frequency():
    assert [rlogf(4, 5), rlogf(8, 16), rlogf(2, 2), rlogf(1, 1)] == [1.6, 1.5, 1, 0]


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(1, 12)), max_size=5))
def test_pieces_keep_the_text_and_give_each_character_its_spans(places):
    text = "abcdefghijkl"
    spans = [(start, end, n) for n, (start, end) in enumerate(places) if start < end]
    cut = pieces(text, spans)
    assert "".join(piece for piece, _ in cut) == text
    over = [set(labels) for piece, labels in cut for _ in piece]
    assert over == [{n for start, end, n in spans if start <= at < end} for at in range(12)]
