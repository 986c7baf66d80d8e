"""Documents as short dense rows: what they are about, what they mean, and how they are written."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.sparse import csr_array

from conspect.algebra.axes import principal_axes, principal_directions
from conspect.algebra.rows import Rows, holders
from conspect.algebra.threads import in_threads, unthreaded_products
from conspect.numeric import Dense, Indices, unit
from conspect.sorting.collection import Collection
from conspect.sorting.lexicon import Lexicon, Wording
from conspect.sorting.tokens import Tokens, tokenize

AXES = (96, 96, 24)  # of topics, meaning and style
DOUBT = 3.0  # a term in this many texts counts half: a rarer one's direction is mostly chance

Blocks = tuple[csr_array, Dense, Dense]
"""Some documents' terms, embeddings and style."""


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

    def with_word_meaning(self, terms: csr_array) -> Axes:
        """For want of embeddings: each text as the mean of its terms' directions among the topics.

        A rare term then says as much of a text's subject as a common one, unlike in LSA.
        """
        held = holders(terms)
        trust = (held / (held + DOUBT)).astype(np.float32)
        directions = unit(terms.T @ unit(self.topics)) * trust[:, None]
        return self._replace(meaning=principal_axes(unit(terms @ directions), AXES[1]))

    def take(self, rows: Indices) -> Axes:
        return Axes(*(block[rows] for block in self))


@dataclass(frozen=True, slots=True)
class Projection:
    """The directions that give any document its `Axes`, and where their origins lie."""

    directions: Axes
    origins: Axes

    @classmethod
    def fit(cls, blocks: Blocks, jobs: int | None = 1) -> Projection:
        """From a sample."""

        def directions_of(at: int) -> Dense:
            return principal_directions(blocks[at], min(AXES[at], *blocks[at].shape))

        directions = list(in_threads(directions_of, range(len(blocks)), jobs))
        origins = [
            block.sum(axis=0) @ to / block.shape[0]
            for block, to in zip(blocks, directions, strict=True)
        ]
        origins[0][:] = 0  # centred terms would spread out a dominant subject, and so split it
        return cls(Axes(*directions), Axes(*origins))

    def axes(self, blocks: Blocks) -> Axes:
        parts = zip(blocks, self.directions, self.origins, strict=True)
        return Axes(*(block @ directions - origin for block, directions, origin in parts))


class Survey(NamedTuple):
    """A whole collection, in a lexicon and a projection that a sample of it gave."""

    lexicon: Lexicon
    spellings: dict[str, str]
    projection: Projection
    terms: csr_array
    axes: Axes


@unthreaded_products()
def survey(collection: Collection, sample: Indices) -> Survey:
    """Fit on the sample and project the rest, so that cost grows in step with the collection."""
    part, jobs = collection.part(sample), collection.workers.jobs
    tokens = tokenize(part.openings())
    lexicon = Lexicon.fit(tokens)
    blocks = blocks_of(lexicon, tokens, part.vectors())
    projection = Projection.fit(blocks, jobs)

    def project(batch: tuple[list[str], Dense]) -> tuple[csr_array, Axes]:
        blocks = blocks_of(lexicon, tokenize(batch[0]), batch[1])
        return blocks[0], projection.axes(blocks)

    rest = np.setdiff1d(np.arange(len(collection)), sample, assume_unique=True)
    batches = ((batch.openings(), batch.vectors()) for batch in collection.part(rest).batches())
    parts = [(blocks[0], projection.axes(blocks)), *in_threads(project, batches, jobs)]
    order = np.argsort(np.concatenate([sample, rest]))
    terms = sparse.vstack([terms for terms, _ in parts], "csr")[order]
    axes = Axes(*map(np.vstack, zip(*(axes for _, axes in parts), strict=True))).take(order)
    return Survey(lexicon, tokens.spellings(), projection, terms, axes)


def blocks_of(lexicon: Lexicon, tokens: Tokens, meaning: Dense) -> Blocks:
    wording = Wording(lexicon, tokens)
    return wording.terms(), meaning, wording.style()
