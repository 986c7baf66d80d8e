"""Documents as short dense rows: what they are about, what they mean, and how they are written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from conspect.algebra.axes import principal_axes, principal_directions
from conspect.algebra.rows import Rows
from conspect.numeric import Dense, Indices, unit
from conspect.sorting.collection import Collection
from conspect.sorting.lexicon import Lexicon, Wording
from conspect.sorting.tokens import Tokens

AXES = (96, 96, 24)  # of topics, meaning and style


class Blend(NamedTuple):
    """How many axes of topics and meaning a view keeps, and the weights of meaning and style."""

    axes: int
    meaning: float
    style: float


USUAL = Blend(64, 0.8, 0.5)


class Axes(NamedTuple):
    """The principal axes of tf-idf (LSA), of embeddings, and of function words and punctuation."""

    topics: Dense
    meaning: Dense
    style: Dense

    def view(self, blend: Blend = USUAL) -> Dense:
        """One unit row a document."""
        topics, meaning = unit(self.topics[:, : blend.axes]), unit(self.meaning[:, : blend.axes])
        return unit(np.hstack([topics, blend.meaning * meaning, blend.style * self.style]))

    @classmethod
    def of(cls, rows: Rows) -> Axes:
        """The axes of one weighting alone."""
        nothing = np.zeros((rows.shape[0], 0), np.float32)
        return cls(principal_axes(rows, AXES[0]), nothing, nothing)

    def take(self, rows: Indices) -> Axes:
        return Axes(*(block[rows] for block in self))


@dataclass(frozen=True, slots=True)
class Projection:
    """The directions that give any document its `Axes`, and where their origins lie."""

    directions: Axes
    origins: Axes

    @classmethod
    def fit(cls, *blocks: Rows) -> Projection:
        """From the terms, embeddings and style of a sample."""
        directions = [
            principal_directions(block, min(count, *block.shape))
            for block, count in zip(blocks, AXES, strict=True)
        ]
        origins = [(block @ to).mean(axis=0) for block, to in zip(blocks, directions, strict=True)]
        return cls(Axes(*directions), Axes(*origins))

    def axes(self, *blocks: Rows) -> Axes:
        parts = zip(blocks, self.directions, self.origins, strict=True)
        return Axes(*(block @ directions - origin for block, directions, origin in parts))


class Survey(NamedTuple):
    """A whole collection, in a lexicon and a projection that a sample of it gave."""

    lexicon: Lexicon
    spellings: dict[str, str]
    projection: Projection
    terms: csr_array
    axes: Axes


def survey(collection: Collection, sample: Indices) -> Survey:
    """Fit on the sample and project the rest, so that cost grows in step with the collection."""
    part = collection.part(sample)
    tokens = part.tokens()
    lexicon = Lexicon.fit(tokens)
    blocks = blocks_of(part, lexicon, tokens)
    projection = Projection.fit(*blocks)
    terms, axes = [blocks[0]], [projection.axes(*blocks)]
    rest = np.setdiff1d(np.arange(len(collection)), sample)
    for batch in collection.part(rest).batches():
        blocks = blocks_of(batch, lexicon, batch.tokens())
        terms.append(blocks[0])
        axes.append(projection.axes(*blocks))
    order = np.argsort(np.concatenate([sample, rest]))
    joined = Axes(*(np.vstack(parts) for parts in zip(*axes, strict=True)))
    every = sparse.vstack(terms, "csr")[order]
    return Survey(lexicon, tokens.spellings(), projection, every, joined.take(order))


def blocks_of(part: Collection, lexicon: Lexicon, tokens: Tokens) -> tuple[csr_array, Dense, Dense]:
    """What a `Projection` takes."""
    wording = Wording(lexicon, tokens)
    return wording.terms(), part.vectors(), wording.style()
