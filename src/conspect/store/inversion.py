"""Builds a segment from the catalogue: counts by passage, and postings by term.

Passages are scanned a chunk at a time and their counts set aside on disk, so only the vocabulary
and the postings are ever in memory.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson
from numpy.typing import NDArray

from conspect.algebra.threads import in_threads
from conspect.language.detection import SAMPLES, detect
from conspect.language.languages import CODE, ENGLISH, Words, scan_by_language
from conspect.language.scanner import hash_words
from conspect.records import context_of, searched_words
from conspect.store.arrays import Arrays, Parts, Spools, pack_strings, starts_of
from conspect.store.catalogue import Catalogue
from conspect.store.postings import Counts, Tally, count_words
from conspect.store.vocabulary import Vocabulary

CHUNK_PASSAGES = 2048  # the processor's cache against the work of merging each chunk's vocabulary

Reach = Callable[[int], bool]
"""Whether a passage has this key or a later one. It may wait until that is known."""


class _Chunk(NamedTuple):
    """Some passages, whose words are numbered by their own scan."""

    found: Words
    counts: Counts
    arrays: Arrays
    ids: list[str]
    is_last: bool


class Inversion:
    """A segment under construction. Close it to give back the space that it sets aside."""

    def __init__(self, folder: Path) -> None:
        self._vocabulary, self._tally, self._spools = Vocabulary(), Tally(), Spools(folder)
        self._ids: list[str] = []

    def read(self, catalogue: Catalogue, first_key: int, reach: Reach) -> None:
        """Take in all passages from a key on."""
        vocabulary = self._vocabulary
        for chunk in _chunks(catalogue, first_key, reach):
            words = vocabulary.number(chunk.found).take(chunk.counts.words)
            counts = chunk.counts._replace(words=words)
            self._tally.add(counts, vocabulary.term_of, len(vocabulary.terms))
            self._spools.append(counts._asdict() | chunk.arrays)
            self._ids += chunk.ids

    def close(self) -> None:
        """Give the space back."""
        self._spools.close()

    def parts(self) -> Iterator[Parts]:
        """The segment's arrays."""
        vocabulary, spools = self._vocabulary, self._spools
        order = np.argsort(vocabulary.terms)
        passages = map(Counts, *map(spools.read, Counts._fields))
        with ThreadPoolExecutor(1) as aside:
            postings = aside.submit(self._tally.postings, passages, vocabulary.term_of, order)
            yield from ((name, spools.read(name)) for name in spools.names if name != "sizes")
            arrays = vocabulary.arrays(order)
            arrays["starts"] = starts_of(np.concatenate(list(spools.read("sizes"))))
            arrays["ids"], arrays["id_starts"] = pack_strings(self._ids)
            yield from ((name, [array]) for name, array in arrays.items())
            yield from ((name, [array]) for name, array in postings.result().items())


def warm_up() -> None:
    """Load the kernels and modules that the first chunk would wait for."""
    found = scan_by_language(["", "word"], np.array([ENGLISH.code] * 2, CODE))
    count_words(found)
    Vocabulary().number(found)


def _chunks(catalogue: Catalogue, first_key: int, reach: Reach) -> Iterator[_Chunk]:
    """Scan passages a few chunks ahead, on a thread. There is always one chunk."""
    keys = count(first_key, CHUNK_PASSAGES)
    for chunk in in_threads(lambda key: _chunk(catalogue, key, reach), keys, 1):
        yield chunk
        if chunk.is_last:
            return


def _chunk(catalogue: Catalogue, key: int, reach: Reach) -> _Chunk:
    is_last = not reach(key + CHUNK_PASSAGES)
    rows = catalogue.sql.run(
        "SELECT p.key, p.document, d.id, d.title, p.heading, p.text, d.passages,"
        " iif(p.key = p.document, d.metadata, NULL)"
        " FROM passages AS p CROSS JOIN documents AS d ON d.key = p.document"
        " WHERE p.key >= ? AND p.key < ? ORDER BY p.key",
        *(key, key + CHUNK_PASSAGES),
    )
    codes = _languages(
        catalogue, {row[0]: row[5] for row in rows}, [(row[1], row[6]) for row in rows]
    )
    texts = [text for row in rows for text in (_context(row[3], row[4], row[7]), row[5])]
    found = scan_by_language(texts, codes.repeat(2))
    counts, lengths = count_words(found)
    keys = np.array([row[0] for row in rows], np.int64)
    places = (keys - np.array([row[1] for row in rows], np.int64)).astype(np.uint64)
    arrays: Arrays = {
        "keys": keys,
        "opens": places == 0,
        "ties": hash_words([row[2].replace("\n", " ") for row in rows]) + places,
        "lengths": lengths,
        "languages": codes,
    }
    return _Chunk(found, counts, arrays, [row[2] for row in rows if row[0] == row[1]], is_last)


def _context(title: str, heading: str, metadata: str | None) -> str:
    """The words above a passage. A document's first also has its authors, tags and the like."""
    words = searched_words(orjson.loads(metadata)) if metadata and len(metadata) > 2 else ""
    return f"{context_of(title, heading)}\n{words}" if words else context_of(title, heading)


def _languages(
    catalogue: Catalogue, texts: dict[int, str], documents: list[tuple[int, int]]
) -> NDArray[np.bytes_]:
    """The language of each of these documents, which are given by their keys and sizes.

    It is judged by the same few passages, whichever of them this chunk's `texts` hold.
    """

    def code_of(key: int, size: int) -> str:
        if size == 1:
            return detect(texts[key]).code
        keys = sorted({key + size * (2 * at + 1) // (2 * SAMPLES) for at in range(SAMPLES)})
        if all(each in texts for each in keys):
            return detect("\n".join(texts[each] for each in keys)).code
        return detect("\n".join(passage.text for passage in catalogue.passages(keys))).code

    codes = {document: code_of(*document) for document in dict.fromkeys(documents)}
    return np.array([codes[document] for document in documents], CODE)
