"""Builds a segment from the catalogue: counts by passage, and postings by term.

Passages are scanned a chunk at a time and their counts set aside on disk, so only the vocabulary
and the postings are ever in memory.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import orjson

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


def _chunk(catalogue: Catalogue, first: int, reach: Reach) -> _Chunk:
    is_last = not reach(end := first + CHUNK_PASSAGES)
    rows = catalogue.sql.run(
        "SELECT key, document, heading, text FROM passages WHERE key >= ? AND key < ? ORDER BY key",
        *(first, end),
    )
    keys, owners, headings, texts = zip(*rows, strict=True) if rows else [()] * 4
    rows = catalogue.sql.run(
        "SELECT key, passages, id, title, metadata FROM documents WHERE key BETWEEN ? AND ?"
        " ORDER BY key",
        *(min(owners, default=0), max(owners, default=-1)),
    )
    starts, sizes, ids, titles, metadata = zip(*rows, strict=True) if rows else [()] * 5
    documents = np.searchsorted(starts, owners)  # of each passage
    places = (np.array(keys, np.int64) - np.array(owners, np.int64)).astype(np.uint64)
    contexts = list(map(context_of, map(titles.__getitem__, documents.tolist()), headings))
    opening = np.flatnonzero(places == 0)
    opened = documents[opening].tolist()
    for row, document in zip(opening.tolist(), opened, strict=True):
        if metadata[document] != "{}":  # a first passage also has the authors, tags and the like
            contexts[row] += f"\n{searched_words(orjson.loads(metadata[document]))}"
    language_of = partial(_language, catalogue, dict(zip(keys, texts, strict=True)))
    codes = np.array(list(map(language_of, starts, sizes)), CODE)[documents]
    paired = list(chain.from_iterable(zip(contexts, texts, strict=True)))
    found = scan_by_language(paired, codes.repeat(2))
    counts, lengths = count_words(found)
    arrays: Arrays = {
        "keys": np.array(keys, np.int64),
        "opens": places == 0,
        "ties": hash_words([id.replace("\n", " ") for id in ids])[documents] + places,
        "lengths": lengths,
        "languages": codes,
    }
    return _Chunk(found, counts, arrays, [ids[document] for document in opened], is_last)


def _language(catalogue: Catalogue, texts: dict[int, str], key: int, size: int) -> str:
    """The code for a document of this key and size.

    It is judged by the same few passages, whichever of them this chunk's `texts` hold.
    """
    if size == 1:
        return detect(texts[key]).code
    keys = sorted({key + size * (2 * at + 1) // (2 * SAMPLES) for at in range(SAMPLES)})
    if keys[0] in texts and keys[-1] in texts:
        return detect("\n".join([texts[each] for each in keys])).code
    return detect("\n".join(passage.text for passage in catalogue.passages(keys))).code
