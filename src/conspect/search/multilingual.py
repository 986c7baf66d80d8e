"""Queries to a library of any languages: each one's own language, and its stems in the others.

A detector is unsure of a few words, and the library tells which languages matter. So a query is in
that one, of the library's languages and English, which has most of its words.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from conspect.language.detection import in_other_script
from conspect.language.languages import ENGLISH, UNKNOWN, Language, terms_by_language
from conspect.language.scanner import scan
from conspect.search.query import Queries, parse_all, summed, worth_of

if TYPE_CHECKING:
    from conspect.search.request import Request

STOP_WORD_VOTES = 2  # for a query's language, against 1 for any other word that the language has


def parse_for(request: Request, texts: Sequence[str], spoken: Language | None = None) -> Queries:
    """Queries as a request's library should take them. `spoken` is their language, if known."""
    statistics = request.statistics
    sizes, other_script = statistics.languages, np.array(list(map(in_other_script, texts)))
    if sizes.keys() <= {ENGLISH} and not other_script.any():
        return parse_all(texts)
    languages = sorted(
        {ENGLISH, UNKNOWN, *sizes}, key=lambda each: (-sizes.get(each, 0), each.code)
    )
    english, in_library = languages.index(ENGLISH), np.array([each in sizes for each in languages])
    found = scan(texts)
    owners, places = (
        np.repeat(np.arange(len(texts)), np.diff(found.bounds)),
        np.arange(len(found.tokens)),
    )

    # Each of these has a row for each language, and a column for each word of each query.
    stemmed = np.array(terms_by_language(languages, found.lines.tobytes()))
    terms = stemmed[:, found.tokens]
    stops = np.array([each.are_stops(found.hashes) for each in languages])[:, found.tokens]
    known = request.snapshot.has_terms(languages, stemmed)[:, found.tokens] & ~stops

    def by_query(values: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(owners, row, len(texts)) for row in values])

    votes = by_query(STOP_WORD_VOTES * stops + (known & ~stops.any(axis=0)))
    votes[english, other_script] = -1
    chosen = np.full(len(texts), languages.index(spoken)) if spoken else votes.argmax(axis=0)
    own, content = terms[chosen[owners], places], ~stops[chosen[owners], places]
    worth = worth_of(found)[found.tokens] * content
    held = by_query(known & content)
    is_english = (chosen == english) & in_library[english] & (held[english] == held.max(axis=0))

    # A stem that its own language lacks could only match by chance: German "corn" for "corner".
    wanted = (
        (in_library[:, None] & ~stops if statistics.merged else known) & content & (terms != own)
    )
    for row in range(1, len(languages)):
        wanted[row] &= ~(wanted[:row] & (terms[:row] == terms[row])).any(axis=0)
    variants, respelled = terms[wanted], wanted.nonzero()[1]
    shares = np.minimum(statistics.idf(own[respelled]) / statistics.idf(variants), 1)

    # Variants come first in each query, since its last word is the compound that it may be.
    order = np.argsort(np.concatenate([owners[respelled], owners]), kind="stable")
    bounds = found.bounds + np.sort(respelled).searchsorted(found.bounds)
    words = np.concatenate([variants, own]), np.concatenate([worth[respelled] * shares, worth])
    return replace(
        summed(texts, order.astype(np.int32), bounds, *words),
        languages=[languages[at] for at in chosen.tolist()],
        english=is_english.tolist(),
        variants=np.array([owners[respelled].astype(np.uint64), variants, own[respelled]]).T,
    )
