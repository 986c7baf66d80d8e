"""A segment's embeddings as arrays. They have a file of their own, since they come later."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conspect.store.arrays import Arrays, Parts, Spools
from conspect.store.catalogue import Catalogue

CHUNK_PASSAGES = 8192


def vector_parts(catalogue: Catalogue, keys: NDArray[np.int64], scratch: Path) -> Iterator[Parts]:
    """The arrays of the passages with these ascending keys. One with no vector has zeros."""
    width = catalogue.sql.value("SELECT length(vector) FROM passages WHERE vector NOT NULL LIMIT 1")
    with closing(Spools(scratch)) as spools:
        for first in range(0, len(keys), CHUNK_PASSAGES):
            spools.append(_arrays(catalogue, keys[first : first + CHUNK_PASSAGES], width or 1))
        yield from ((name, spools.read(name)) for name in spools.names)


def signs_of(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    """One bit for each dimension of each row, for a quick first scan of a large library."""
    bits = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(bits, axis=1).view(np.uint64)


def _arrays(catalogue: Catalogue, keys: NDArray[np.int64], width: int) -> Arrays:
    rows = catalogue.sql.run(
        "SELECT key, vector FROM passages WHERE key BETWEEN ? AND ? AND vector NOT NULL",
        int(keys[0]),
        int(keys[-1]),
    )
    vectors = np.zeros((len(keys), width), np.int8)
    stored = np.frombuffer(b"".join(row[1] for row in rows), np.int8).reshape(-1, width)
    vectors[keys.searchsorted([row[0] for row in rows])] = stored
    squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32)
    scales = (1 / np.sqrt(np.maximum(squares, 1))).astype(np.float32)
    sums = scales.astype(np.float64)[None] @ vectors
    return {"vectors": vectors, "scales": scales, "signs": signs_of(vectors), "vector_sums": sums}
