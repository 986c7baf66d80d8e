"""A thesaurus of the library's terms, to read, to export, and to expand queries with."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import numpy as np
import orjson

from conspect.concepts.corpus import Corpus
from conspect.concepts.keyphrases import definitions_of
from conspect.concepts.quotes import spelled
from conspect.concepts.results import Quote
from conspect.concepts.terminology import Terms, terms_of
from conspect.errors import InputError
from conspect.numeric import best
from conspect.output.files import write_text
from conspect.output.tables import as_row, write_table
from conspect.records import Source
from conspect.words.results import Headword, Listing
from conspect.words.space import ENOUGH_USES, WordSpace, space_of

if TYPE_CHECKING:
    from conspect.indexing.workers import Workers
    from conspect.store.snapshot import Snapshot

RELATED = 5  # terms listed as related to each headword
NARROWER = 30  # terms listed under one word that is looked up
LEAST_SIMILARITY = 0.35  # for a related term: lower finds more, and more by chance
BASE = "urn:conspect:term:"


def related(
    snapshot: Snapshot, workers: Workers, words: Sequence[str], n: int
) -> dict[str, list[tuple[str, float]]]:
    """For each word, up to n words or phrases to search for too, with weights from 0 to 1.

    An acronym and its full form stand for each other. A rare or unknown word has no others.
    """
    space = space_of(Corpus(snapshot, workers))
    index = space.index

    def others(typed: str) -> Iterator[tuple[str, float]]:
        word = index.find(typed)
        if word is not None and (acronym := index.acronyms[word]):
            yield index.spellings[word] if typed.upper() == acronym.upper() else acronym, 1.0
        if word is not None and index.counts[word] >= ENOUGH_USES:
            near = (found for found in space.nearest(word, n) if found[1] >= LEAST_SIMILARITY)
            yield from ((index.spellings[other], score) for other, score in near)

    return {word: list(others(word))[:n] for word in words}


def thesaurus(space: WordSpace, n: int) -> Listing[Headword]:
    """The n leading terms in alphabetical order, linked only to each other."""
    index, terms = space.index, terms_of(space.index.corpus)
    scores = np.append(terms.scores, 0)[index.terms] * (space.reliability > 0)
    words = sorted(best(scores, n))
    word_of = {int(index.terms[word]): word for word in words}
    lines = {word: list(_ancestors(terms, int(index.terms[word]), word_of)) for word in words}
    narrower: dict[int, list[int]] = {}
    for word, line in lines.items():
        if line:
            narrower.setdefault(line[0], []).append(word)
    vectors, reliability = space.vectors_of(words), space.reliability[words]

    defined = definitions_of(index.corpus, terms, list(word_of))

    def named(some: Sequence[int]) -> tuple[str, ...]:
        return tuple(index.spellings[word] for word in some)

    def entry(place: int) -> Headword:
        word = words[place]
        similarity = vectors @ vectors[place] * reliability
        near = (
            words[at] for at in best(similarity * (similarity >= LEAST_SIMILARITY), 5 * RELATED)
        )
        # SKOS keeps "related" apart from the hierarchy.
        apart = [
            one for one in near if one != word and one not in lines[word] and word not in lines[one]
        ]
        return Headword(
            index.spellings[word],
            index.acronyms[word],
            int(index.counts[word]),
            named(lines[word][:1]),
            named(narrower.get(word, [])),
            named(apart[:RELATED]),
            *_definition(defined.get(int(index.terms[word]))),
        )

    return Listing("thesaurus", tuple(map(entry, range(len(words)))), space.thin())


def headword(space: WordSpace, typed: str) -> Headword:
    """One word's entry, linked to any of the library's terms."""
    index, terms = space.index, terms_of(space.index.corpus)
    word = index.require(typed)
    term = int(index.terms[word])
    broader = terms.broader(term) if term >= 0 else None
    above = () if broader is None else (terms.spellings[broader],)
    below = tuple(terms.spellings[kind] for kind in terms.narrower(term)) if term >= 0 else ()
    near = (
        index.spellings[at]
        for at, score in space.nearest(word, RELATED)
        if score >= LEAST_SIMILARITY
    )
    return Headword(
        index.spellings[word],
        index.acronyms[word],
        int(index.counts[word]),
        above,
        below[:NARROWER],
        tuple(other for other in near if other not in above + below),
        *_definition(definitions_of(index.corpus, terms, [term]).get(term)),
    )


def without_source(entry: Headword) -> dict[str, Any]:
    """An entry as a row of a table."""
    return {name: value for name, value in as_row(entry).items() if name != "source"}


def save_thesaurus(headwords: Sequence[Headword], path: Source) -> None:
    """Write a thesaurus as a table (.csv, .xlsx), or as SKOS in Turtle (.ttl)."""
    suffix = Path(path).suffix.lower()
    if suffix == ".ttl":
        write_text(path, to_skos(headwords))
    elif suffix in (".csv", ".xlsx"):
        write_table(path, map(without_source, headwords))
    else:
        raise InputError(
            f"cannot write a thesaurus to {path}. End its name with .csv, .xlsx or .ttl."
        )


def to_skos(headwords: Sequence[Headword]) -> str:
    """A SKOS concept scheme in Turtle."""

    def name(term: str) -> str:
        return f"<{BASE}{quote(term, safe='')}>"

    def literal(text: str) -> str:
        return f"{orjson.dumps(text).decode()}@en"  # Turtle reads JSON's escapes

    scheme = "<urn:conspect:thesaurus>"
    blocks = [
        "@prefix skos: <http://www.w3.org/2004/02/skos/core#> .",
        f"{scheme} a skos:ConceptScheme .",
    ]
    for entry in headwords:
        texts = {"prefLabel": entry.term, "altLabel": entry.acronym, "definition": entry.definition}
        links = {"broader": entry.broader, "narrower": entry.narrower, "related": entry.related}
        statements = [
            f"{name(entry.term)} a skos:Concept",
            f"skos:inScheme {scheme}",
            *([] if entry.broader else [f"skos:topConceptOf {scheme}"]),
            *(f"skos:{key} {literal(text)}" for key, text in texts.items() if text),
            *(f"skos:{key} {', '.join(map(name, terms))}" for key, terms in links.items() if terms),
        ]
        blocks.append(" ;\n    ".join(statements) + " .")
    return "\n\n".join(blocks) + "\n"


def _ancestors(terms: Terms, term: int, word_of: dict[int, int]) -> Iterator[int]:
    """The headwords of which a term is a kind, nearest first."""
    while (broader := terms.broader(term)) is not None:
        if broader in word_of:
            yield word_of[broader]
        term = broader


def _definition(found: Quote | None) -> tuple[str, Quote | None]:
    return spelled(found.line, 0, len(found.line)) if found else "", found
