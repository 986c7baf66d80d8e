"""Questions of the pair-pattern matrix: analogies, like pairs, like patterns, and relations."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from conspect.algebra.kmeans import RESTARTS, kmeans
from conspect.algebra.rows import count_matrix, group_centres, unit_rows
from conspect.concepts.clauses import wording
from conspect.errors import NotFoundError
from conspect.numeric import best, unit
from conspect.words.pairs import Pairs
from conspect.words.results import Listing, Neighbour, Pair, RelationGroup
from conspect.words.weighting import ppmi, reduced

ALTERNATES = 10  # neighbours put in place of each word, as in latent relational analysis
ALTERNATE_WEIGHT = 0.3  # of all the pairs that they make, against the pair itself
ENOUGH_JOINS = 3  # times that the text must join a pair for its patterns to be trusted
ENOUGH_PAIRS = 8  # that a pattern must join for its likes to be trusted
CLUSTERED_PAIRS = 3_000  # the most often joined
RELATION_DIMENSIONS = 40
BELONGING = 0.5  # the least cosine to a cluster's centre: k-means puts strays somewhere too
SHOWN_PAIRS = 8


def analogy(pairs: Pairs, typed: tuple[str, str, str], n: int) -> Listing[Pair]:
    """Complete "a is to b as c is to ?", by word vectors and the patterns that join the pairs."""
    space, vocabulary = pairs.space, pairs.space.vocabulary
    a, b, c = map(vocabulary.require, typed)
    like_a, like_b, like_c = (1 + space.vectors_of([a, b, c]) @ space.vectors.T) / 2
    scores = np.zeros(len(vocabulary.keys))
    scores[space.words] = np.maximum(like_b * like_c / (like_a + 0.05) - 0.5, 0)  # 3CosMul
    rows = np.flatnonzero(pairs.first == c)
    scores[pairs.second[rows]] *= 1 + _relational_similarity(pairs, a, b)[rows]
    key_a, key_b, key_c = (f" {vocabulary.keys[word]} " for word in (a, b, c))
    built = vocabulary.keys.find(key_b.replace(key_a, key_c).strip())
    if key_a in key_b and built is not None:  # demand : demand curve :: supply : supply curve
        scores[built] *= 2
    scores *= space.trust * (vocabulary.kinds == vocabulary.kinds[b])
    scores[[a, b, c]] = 0
    query = "{} : {} :: {} : ?".format(*(vocabulary.spellings[word] for word in (a, b, c)))
    found = tuple(pairs.pair(c, d, float(scores[d])) for d in best(scores, n))
    return Listing(query, found, space.thin(a, b, c) or _thin(pairs, a, b))


def similar_pairs(pairs: Pairs, typed: tuple[str, str], n: int) -> Listing[Pair]:
    """The pairs that are related as these two words are."""
    space = pairs.space
    a, b = map(space.vocabulary.require, typed)
    likeness = np.zeros((2, len(space.trust)))
    likeness[:, space.words] = np.maximum(space.vectors_of([a, b]) @ space.vectors.T, 0)
    # Many pairs share one plain pattern, such as "X of Y", so the words' likeness breaks ties.
    alike = (1 + likeness[0, pairs.first] + likeness[1, pairs.second]) / 3
    scores = _relational_similarity(pairs, a, b) * alike
    scores *= ~(np.isin(pairs.first, [a, b]) | np.isin(pairs.second, [a, b]))
    mirrors = np.lexsort((pairs.first, pairs.second))  # each pair's row in the other direction
    scores *= (scores > scores[mirrors]) | (
        (scores == scores[mirrors]) & (pairs.first < pairs.second)
    )
    found = (
        pairs.pair(pairs.first[row], pairs.second[row], float(scores[row]))
        for row in best(scores, n)
    )
    query = f"{space.vocabulary.spellings[a]} : {space.vocabulary.spellings[b]}"
    return Listing(query, tuple(found), _thin(pairs, a, b) or space.thin())


def similar_patterns(pairs: Pairs, typed: str, n: int) -> Listing[Neighbour]:
    """The patterns that join the same pairs, or at least the same words on each side (DIRT)."""
    pattern = _find_pattern(pairs, typed)
    cells = pairs.counts.tocoo()
    shape = (len(pairs.patterns), len(pairs.space.trust))
    sides = [
        count_matrix(cells.col, words[cells.row], shape) for words in (pairs.first, pairs.second)
    ]
    vectors = [
        unit_rows(pairs.counts.T.tocsr().log1p()),
        *(unit_rows(ppmi(side)) for side in sides),
    ]
    joined, left, right = (rows @ rows[[pattern]].toarray()[0] for rows in vectors)
    counts = np.bincount(cells.col, minlength=shape[0])
    scores = (joined + np.sqrt(left * right)) / 2 * counts / (counts + 2)
    words = pairs.patterns[pattern][2:-2]
    scores *= [other[2:-2] != words for other in pairs.patterns]
    found = (
        Neighbour(pairs.patterns[at], round(float(scores[at]), 3), int(counts[at]))
        for at in best(scores, n)
    )
    few = f"the pattern joins {counts[pattern]} of the {ENOUGH_PAIRS} pairs needed"
    thin = few if counts[pattern] < ENOUGH_PAIRS else pairs.space.thin()
    return Listing(pairs.patterns[pattern], tuple(found), thin)


def relation_clusters(pairs: Pairs, k: int) -> Listing[RelationGroup]:
    """The pairs that the text joins more than once, in k clusters by their patterns."""
    forward = np.array([pattern.startswith("X") for pattern in pairs.patterns], float)
    lead = pairs.weights @ (2 * forward - 1)  # each pair once, in the order that the text prefers
    rows = np.array(best(pairs.totals * (pairs.totals > 1) * (lead > 0), CLUSTERED_PAIRS), np.intp)
    few = f"only {len(rows)} pairs of words are joined more than once"
    thin = few if len(rows) < ENOUGH_PAIRS * k else pairs.space.thin()
    if not len(rows):
        return Listing("relations", (), thin)
    weights, spellings = pairs.weights[rows], pairs.space.vocabulary.spellings
    vectors = reduced(weights, RELATION_DIMENSIONS)
    groups = kmeans(vectors, k, restarts=RESTARTS)
    centres = group_centres(vectors, groups)

    def relation(number: int) -> RelationGroup:
        closeness = vectors @ centres[number] * (groups == number)
        inside = (groups == number) & (closeness >= min(BELONGING, closeness.max()))
        usual = weights[np.flatnonzero(inside)].sum(axis=0)
        typical = inside * closeness**2 * np.log(pairs.totals[rows])
        shown = rows[best(typical, SHOWN_PAIRS)]
        return RelationGroup(
            tuple(pairs.patterns[at] for at in best(usual * (usual > usual.max() / 5), 4)),
            int(inside.sum()),
            tuple(f"{spellings[pairs.first[at]]} : {spellings[pairs.second[at]]}" for at in shown),
        )

    return Listing("relations", tuple(map(relation, range(len(centres)))), thin)


def _relational_similarity(pairs: Pairs, a: int, b: int) -> NDArray[np.float64]:
    """Each pair's likeness to a:b in its patterns, discounted where it is seldom joined."""
    standing = np.zeros((2, len(pairs.space.trust)))
    for side, word in enumerate((a, b)):
        for other, score in [*pairs.space.nearest(word, ALTERNATES), (word, 1.0)]:
            standing[side, other] = score
    own = (pairs.first == a) & (pairs.second == b)
    alternates = standing[0, pairs.first] * standing[1, pairs.second] * ~own
    patterns = own @ pairs.weights + ALTERNATE_WEIGHT * unit(alternates @ pairs.weights)
    return np.asarray(pairs.weights @ unit(patterns) * pairs.totals / (pairs.totals + 1))


def _thin(pairs: Pairs, a: int, b: int) -> str | None:
    pair = pairs.pair(a, b, 0)
    if pair.count >= ENOUGH_JOINS:
        return None
    times = ("never", "only once", "only twice")[pair.count]
    return f"the text {times} joins {pair.first!r} and {pair.second!r}"


def _find_pattern(pairs: Pairs, typed: str) -> int:
    """The pattern meant by "X causes Y" or just "causes"."""
    words = typed.split()
    backward = words[:1] in (["Y"], ["y"])
    inner = wording(" ".join(word for word in words if word.upper() not in ("X", "Y")))
    inner = " ".join("be" if word in ("is", "are") else word for word in inner.split())
    for number, pattern in enumerate(pairs.patterns):
        if pattern.startswith("Y") == backward and inner == wording(pattern[2:-2]):
            return number
    raise NotFoundError(
        f"no pair of words is joined by {typed!r}. Give a verb or a preposition, "
        "or see `conspect words relations`."
    )
