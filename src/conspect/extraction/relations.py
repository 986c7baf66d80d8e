"""Relations between spans: a kernel classifier, and a quick proposer of pairs to ask it about."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from numpy.typing import NDArray

from conspect.extraction.examples import Mark
from conspect.extraction.likeness import Described, describe, likeness
from conspect.extraction.network import Inputs, Network, sigmoid
from conspect.extraction.pairs import End, Pair, end_of, pair_between, pair_names, proposed_pairs
from conspect.extraction.phrases import Tree
from conspect.extraction.results import NO_RELATION, Extraction, Relation, Span
from conspect.language.lexicon import Floats, lexicon
from conspect.numeric import softmax

LEAST_PROPOSAL = 0.25  # lower finds more relations in raw text, and more false ones, more slowly
LEAST_CONFIDENCE = (
    0.5  # between noun phrases: halves the findings in news, and loses few right ones
)
MARGIN_SCALE = 7.0  # turns the classifier's margins into probabilities
PAIRS_AT_ONCE = 256  # bounds the memory that a long document takes


class Outcome(NamedTuple):
    """What the classifier tells apart: a label, and whether it reads from the earlier span."""

    label: str
    forward: bool = True


class Labelling(NamedTuple):
    """What the examples showed of their labels. The first outcome is that there is no relation.

    `suffixed` labels end with a direction such as "(e2,e1)". With `closed`, every pair that is
    asked about is related. `types` holds each label's entity types, head first, joined by a tab.
    """

    outcomes: Sequence[Outcome]
    suffixed: bool
    closed: bool
    types: Mapping[str, Sequence[str]]


def proposer_inputs(pairs: Sequence[Pair]) -> Inputs:
    """What the proposer sees: each pair's named features, and the vectors of its two heads."""
    heads = lexicon().find(p.tree.words[end.head] for p in pairs for end in (p.left, p.right))
    vectors = 4 * lexicon().vectors(heads).reshape(len(pairs), 2 * lexicon().dimensions)
    return Inputs.named([pair_names(pair) for pair in pairs], vectors)


def name_ends(tree: Tree, spans: Sequence[Mark]) -> list[End]:
    """Those of the labelled spans, sorted by start, that lie in the sentence, each place once."""
    start, end = tree.sentence.start, tree.sentence.end
    first, last = (bisect_left(spans, edge, key=lambda span: span.start) for edge in (start, end))
    inside = {(a, b): label for label, a, b in spans[first:last] if b <= end}
    return [end_of(tree, span, label) for span, label in inside.items()]


@dataclass(frozen=True, slots=True)
class RelationModel:
    """The marked pairs, each with its weight for each outcome (kernel ridge classification)."""

    labelling: Labelling
    examples: Described
    weights: Floats
    proposer: Network
    contextual: bool  # whether it reads the embedding model's states

    @property
    def labels(self) -> tuple[str, ...]:
        return tuple(sorted({outcome.label for outcome in self.labelling.outcomes[1:]}))

    def answer(self, trees: Sequence[Tree], head: Span, tail: Span) -> Relation:
        """The relation of a given pair, which may be that there is none."""
        pair = pair_between(trees, head, tail)
        [chances] = self._chances([pair])
        best = int(chances[1:].argmax()) + 1 if self.labelling.closed else int(chances.argmax())
        return self._relation(pair, self.labelling.outcomes[best], chances[best], head <= tail)

    def find(self, trees: Sequence[Tree], names: Sequence[Extraction] | None) -> Iterator[Relation]:
        """The relations among the given findings, or else among the sentences' noun phrases."""
        spans = [Mark(name.role, name.start, name.end) for name in names or ()]
        least = LEAST_CONFIDENCE if names is None else 0
        pairs: list[Pair] = []
        for number, tree in enumerate(trees, 1):
            pairs += proposed_pairs(tree, None if names is None else name_ends(tree, spans))
            if pairs and (len(pairs) >= PAIRS_AT_ONCE or number == len(trees)):
                yield from (found for found in self._related(pairs) if found.confidence >= least)
                pairs = []

    def _related(self, pairs: list[Pair]) -> Iterator[Relation]:
        promise = sigmoid(self.proposer.scores(proposer_inputs(pairs)))[:, 0]
        pairs = [pair for pair, own in zip(pairs, promise, strict=True) if own >= LEAST_PROPOSAL]
        for pair, chances in zip(pairs, self._chances(pairs) if pairs else (), strict=True):
            outcome = self.labelling.outcomes[chances.argmax()]
            if outcome.label != NO_RELATION and self._fits(pair, outcome):
                yield self._relation(pair, outcome, chances.max(), True)

    def _fits(self, pair: Pair, outcome: Outcome) -> bool:
        """Entities of types that the examples had must be of the types that this label joins."""
        types = [pair.left.type, pair.right.type][:: 1 if outcome.forward else -1]
        allowed = self.labelling.types.get(outcome.label, ())
        known = {t for some in self.labelling.types.values() for s in some for t in s.split("\t")}
        return not allowed or not known.issuperset(types) or "\t".join(types) in allowed

    def _chances(self, pairs: Sequence[Pair]) -> Floats:
        described = Described.of([describe(pair, self.contextual) for pair in pairs])
        margins = likeness(described, self.examples) @ self.weights
        return softmax(MARGIN_SCALE * margins)

    def _relation(self, pair: Pair, outcome: Outcome, chance: float, in_order: bool) -> Relation:
        """`in_order` says whether the head that was asked about is the earlier span."""
        label, related = outcome.label, outcome.label != NO_RELATION
        if related and self.labelling.suffixed:
            label += "(e1,e2)" if outcome.forward == in_order else "(e2,e1)"
        elif related:
            in_order = outcome.forward
        head, tail = [pair.left.span, pair.right.span][:: 1 if in_order else -1]
        text, sentence = pair.tree.text, pair.tree.quote(pair.left.span[0], pair.right.span[1])
        confidence = round(float(chance), 3)
        return Relation(
            label, head, tail, text[slice(*head)], text[slice(*tail)], confidence, sentence
        )

    def stored(self) -> tuple[dict[str, Any], dict[str, NDArray[Any]]]:
        """The settings and arrays of its model file."""
        settings = {**self.labelling._asdict(), "contextual": self.contextual}
        arrays = self.examples.arrays() | self.proposer.arrays("proposer.")
        return settings, arrays | {"weights": self.weights}

    @classmethod
    def of(cls, settings: Mapping[str, Any], arrays: Mapping[str, NDArray[Any]]) -> RelationModel:
        """The inverse of `stored`."""
        outcomes = [Outcome(*outcome) for outcome in settings["outcomes"]]
        return cls(
            Labelling(outcomes, settings["suffixed"], settings["closed"], settings["types"]),
            Described.restored(arrays),
            arrays["weights"],
            Network.of(arrays, "proposer."),
            settings["contextual"],
        )
