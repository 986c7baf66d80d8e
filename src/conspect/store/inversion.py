"""Builds a segment from the catalogue: counts by passage, postings by term, and vectors.

Passages are scanned a chunk at a time and their counts set aside on disk, so only the vocabulary
and the postings are ever in memory.
"""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, closing
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.kernels import kernel
from conspect.language.scanner import hash_words, scan
from conspect.language.stopwords import STOP_WORDS
from conspect.language.terms import stem
from conspect.records import context_of
from conspect.store.arrays import Arrays, Parts, Spool, pack_strings, starts_of, write_arrays
from conspect.store.catalogue import Catalogue

CHUNK_PASSAGES = 8192  # memory against the work of merging each chunk's vocabulary
MOST_COUNT = 255  # counts take one byte; no passage needs more to say what it is about
_SCANNERS = 2  # reading SQLite and stemming hold the interpreter, so more threads would idle
_SPOOLED = ("words", "counts", "context_counts", "vectors", "signs")


Bytes = NDArray[np.uint8]
Numbers = NDArray[np.int32]
Offsets = NDArray[np.int64]


class _Chunk(NamedTuple):
    """Some passages' arrays, in which words are numbered by the chunk's own list."""

    arrays: Arrays
    words: list[str]
    hashes: NDArray[np.uint64]
    ids: list[str]


class _Vocabulary:
    """Numbers words across chunks, and stems each once."""

    def __init__(self) -> None:
        self.words: list[str] = []
        self.terms: list[NDArray[np.uint64]] = []
        self._hashes = np.empty(0, np.uint64)  # sorted
        self._numbers = np.empty(0, np.int32)

    def number(self, words: list[str], hashes: NDArray[np.uint64]) -> Numbers:
        order = np.argsort(hashes)
        places = np.searchsorted(self._hashes, hashes[order])
        known = np.append(self._hashes, np.uint64(0))[places] == hashes[order]
        new, numbers = order[~known], np.empty(len(words), np.int32)
        numbers[order[known]] = self._numbers[places[known]]
        numbers[new] = len(self.words) + np.arange(len(new))
        self._hashes = np.insert(self._hashes, places[~known], hashes[new])
        self._numbers = np.insert(self._numbers, places[~known], numbers[new])
        added = [words[at] for at in new.tolist()]
        self.words += added
        self.terms.append(hash_words(stem(added)))
        return numbers


def build_segment(catalogue: Catalogue, first_key: int, path: Path) -> None:
    """Write the segment of all passages from a key on."""
    vocabulary, ids = _Vocabulary(), []
    by_row: dict[str, list[NDArray[Any]]] = {}
    with ExitStack() as stack:
        spools = {name: stack.enter_context(closing(Spool(path.parent))) for name in _SPOOLED}
        for chunk in _chunks(catalogue, first_key):
            numbers = vocabulary.number(chunk.words, chunk.hashes)
            chunk.arrays["words"] = numbers[chunk.arrays["words"]]
            ids += chunk.ids
            for name, array in chunk.arrays.items():
                (spools[name] if name in spools else by_row.setdefault(name, [])).append(array)
        write_arrays(path, _parts(vocabulary, ids, by_row, spools))


def _parts(
    vocabulary: _Vocabulary,
    ids: list[str],
    by_row: dict[str, list[NDArray[Any]]],
    spools: dict[str, Spool],
) -> Iterator[Parts]:
    terms, numbers = np.unique(np.concatenate(vocabulary.terms), return_inverse=True)
    term_of = numbers.astype(np.int32)
    sizes = by_row.pop("sizes")
    arrays = _postings(term_of, len(terms), sizes, spools)
    arrays["starts"] = starts_of(np.concatenate(sizes))
    arrays["terms"], arrays["term_of"] = terms, term_of
    arrays["stops"] = np.isin(terms, _stop_hashes())
    arrays["term_words"] = np.argsort(term_of, kind="stable").astype(np.int32)
    arrays["term_word_starts"] = starts_of(np.bincount(term_of, minlength=len(terms)))
    arrays["spellings"], arrays["spelling_starts"] = pack_strings(vocabulary.words)
    arrays["ids"], arrays["id_starts"] = pack_strings(ids)
    yield from ((name, [array]) for name, array in arrays.items())
    yield from by_row.items()
    yield from spools.items()


def _postings(
    term_of: Numbers, terms: int, sizes: list[NDArray[Any]], spools: dict[str, Spool]
) -> Arrays:
    """Turn counts by passage into counts by term, by a counting sort in two passes."""
    bounds = [starts_of(part) for part in sizes]
    firsts = starts_of(np.array([len(part) for part in sizes]))[:-1].tolist()
    tally = np.zeros((terms, 2), np.int32)
    word_passages = np.zeros(len(term_of), np.int32)
    for first, starts, words in zip(firsts, bounds, spools["words"], strict=True):
        _tally(first, starts, words, term_of, tally, word_passages)
    posting_starts = starts_of(tally[:, 0])
    state = np.zeros((terms, 3), np.int64)
    state[:, 0] = posting_starts[:-1]
    rows = np.empty(posting_starts[-1], np.int32)
    pairs = np.empty((len(rows), 2), np.uint8)
    spooled = (spools[name] for name in ("words", "counts", "context_counts"))
    for first, starts, words, counts, context in zip(firsts, bounds, *spooled, strict=True):
        _post(first, starts, words, counts, context, term_of, state, rows, pairs)
    return {
        "posting_starts": posting_starts,
        "posting_rows": rows,
        "posting_counts": pairs,
        "term_counts": state[:, 2].copy(),
        "word_passages": word_passages,
    }


def _chunks(catalogue: Catalogue, key: int) -> Iterator[_Chunk]:
    """Scan passages on threads while the next are read. There is always one chunk."""
    waiting: deque[Future[_Chunk]] = deque()
    with ThreadPoolExecutor(_SCANNERS) as scanners:
        while True:
            rows = catalogue.sql.run(
                "SELECT p.key, p.document, d.id, d.title, p.heading, p.text, p.vector"
                " FROM passages AS p CROSS JOIN documents AS d ON d.key = p.document"
                " WHERE p.key >= ? ORDER BY p.key LIMIT ?",
                *(key, CHUNK_PASSAGES),
            )
            waiting.append(scanners.submit(_scan_chunk, rows))
            if len(rows) < CHUNK_PASSAGES:
                break
            key = rows[-1][0] + 1
            if len(waiting) > _SCANNERS:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()


def _scan_chunk(rows: list[Any]) -> _Chunk:
    found = scan([text for row in rows for text in (context_of(row[3], row[4]), row[5])])
    content = ~np.isin(found.hashes, _stop_hashes())
    sizes, words, counts, context, lengths = _count(found.tokens, found.bounds, content)
    keys = np.array([row[:2] for row in rows], np.int64).reshape(-1, 2)
    places = (keys[:, 0] - keys[:, 1]).astype(np.uint64)
    arrays: Arrays = {
        "keys": keys[:, 0].copy(),
        "opens": places == 0,
        "ties": hash_words([row[2].replace("\n", " ") for row in rows]) + places,
        "sizes": sizes,
        "words": words,
        "counts": counts,
        "context_counts": context,
        "lengths": lengths,
    }
    if rows and rows[0][6] is not None:
        vectors = np.frombuffer(b"".join(row[6] for row in rows), np.int8).reshape(len(rows), -1)
        squares = np.einsum("ij,ij->i", vectors, vectors, dtype=np.int32)
        arrays["vectors"] = vectors
        arrays["scales"] = (1 / np.sqrt(squares)).astype(np.float32)
        arrays["signs"] = signs_of(vectors)
        arrays["vector_sums"] = arrays["scales"].astype(np.float64)[None] @ vectors
    return _Chunk(arrays, found.words, found.hashes, [row[2] for row in rows if row[0] == row[1]])


@cache
def _stop_hashes() -> NDArray[np.uint64]:
    return hash_words(sorted(STOP_WORDS))


def signs_of(vectors: NDArray[Any]) -> NDArray[np.uint64]:
    """One bit for each dimension of each row, for a quick first scan of a large library."""
    bits = np.pad(vectors > 0, ((0, 0), (0, -vectors.shape[1] % 64)))
    return np.packbits(bits, axis=1).view(np.uint64)


@kernel
def _count(
    tokens: Numbers, bounds: Offsets, content: NDArray[np.bool_]
) -> tuple[Numbers, Numbers, Bytes, Bytes, NDArray[np.float32]]:
    """Count words in passages that come as two texts each: the context, then the text."""
    rows = len(bounds) // 2
    sizes, lengths = np.zeros(rows, np.int32), np.zeros((rows, 2), np.float32)
    words = np.empty(len(tokens), np.int32)
    counts, context = np.zeros(len(tokens), np.uint8), np.zeros(len(tokens), np.uint8)
    place = np.full(len(content), -1, np.int64)
    used = 0
    for row in range(rows):
        first, length, above = used, 0, 0
        for at in range(bounds[2 * row], bounds[2 * row + 2]):
            word = tokens[at]
            if place[word] < first:
                place[word], words[used] = used, word
                used += 1
            if counts[place[word]] < MOST_COUNT:
                counts[place[word]] += 1
                length += content[word]
                if at < bounds[2 * row + 1]:
                    context[place[word]] += 1
                    above += content[word]
        sizes[row], lengths[row, 0], lengths[row, 1] = used - first, length, above
    return sizes, words[:used], counts[:used], context[:used], lengths


@kernel
def _tally(
    first: int, starts: Offsets, words: Numbers, term_of: Numbers, tally: Numbers, passages: Numbers
) -> None:
    """Count passages by word, and by term. A term's tally is its count, and its last row plus 1."""
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            passages[words[at]] += 1
            term = term_of[words[at]]
            tally[term, 0] += tally[term, 1] != first + row + 1
            tally[term, 1] = first + row + 1


@kernel
def _post(
    first: int,
    starts: Offsets,
    words: Numbers,
    counts: Bytes,
    context: Bytes,
    term_of: Numbers,
    state: Offsets,
    rows: Numbers,
    pairs: Bytes,
) -> None:
    """Append to postings. A term's state is its next place, its last row plus 1, and its total."""
    for row in range(len(starts) - 1):
        for at in range(starts[row], starts[row + 1]):
            term = term_of[words[at]]
            place = state[term, 0]
            state[term, 2] += counts[at]
            if state[term, 1] == first + row + 1:  # another spelling of a term already posted
                pairs[place - 1, 0] = min(MOST_COUNT, np.int64(pairs[place - 1, 0]) + counts[at])
                pairs[place - 1, 1] = min(MOST_COUNT, np.int64(pairs[place - 1, 1]) + context[at])
            else:
                rows[place], pairs[place, 0], pairs[place, 1] = first + row, counts[at], context[at]
                state[term, 0], state[term, 1] = place + 1, first + row + 1
