"""What the default search looks up exactly: symbols, other spellings of numbers, and file names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import chain

import numpy as np
import orjson

from conspect.language.languages import ENGLISH
from conspect.language.scanner import hash_words, parts_of, words_of
from conspect.records import field_values
from conspect.search import exact
from conspect.search.keywords import keywords_of
from conspect.search.query import QUOTED, Lookup, Query
from conspect.search.request import Request
from conspect.store.arrays import Arrays, ranges
from conspect.store.segment import Rows, find
from conspect.store.snapshot import Snapshot

PART_WEIGHT = 0.5  # of each part of a word such as `parseInvoice`, which counts whole too
SHORTEST_CONSTITUENT = 5  # letters; shorter words lie within others by chance
LONGEST_NAME = 8  # words and numbers
MOST_WORDS = 40  # a longer query is a pasted text, whose symbols and numbers are incidental

_NAMING_FIELDS = ("aliases", "tags", "author", "authors")
_ORDINAL_WORDS = """
    first second third fourth fifth sixth seventh eighth ninth tenth eleventh twelfth thirteenth
    fourteenth fifteenth sixteenth seventeenth eighteenth nineteenth twentieth
"""
_ORDINALS = {
    word: f"{number}{ {1: 'st', 2: 'nd', 3: 'rd'}.get(number, 'th') }"
    for number, word in enumerate(_ORDINAL_WORDS.split(), 1)
}
_ORDINALS |= {figure: word for word, figure in _ORDINALS.items()}
_GROUPED = re.compile(r"\b\d{1,3}(?:[,.]\d{3})+\b")
_NAME_PART = re.compile(r"\d+|[^\W\d_]+")
# "PEP 572 – Assignment" opens with its label. "Interleukin 2 in mice" opens with its subject.
_LABEL = re.compile(
    r"(?:[^\W\d_]{1,20}[ .#-]{1,2}){1,2}\d{1,6}(?:\.\d+)?(?=[:.,]? *$|[:.,] | +[-–—(|])"
)
_OPERATOR_WORDS = frozenset({"operator", "sign", "symbol", "mean", "means", "stand", "used"})
_SUFFIX = re.compile(r"\.[a-z]\w{0,4}", re.IGNORECASE)
_SUFFIXES = re.compile(rf"(?<=.)(?:{_SUFFIX.pattern}){{1,2}}$", re.IGNORECASE)


def looked_up(request: Request) -> Request:
    """The request with what its query names. Where that is all it asks for, hits must have it."""
    query, snapshot = request.query, request.snapshot
    if query.lookup or not 0 < len(query.text.split()) <= MOST_WORDS:
        return request
    keywords = keywords_of(query.text) if query.language is ENGLISH else ()
    symbols = (*exact.symbols_of(query.text), *keywords)[: exact.MOST_SYMBOLS]
    matches = exact.occurrences(snapshot, symbols, request.allowed) if symbols else None
    if matches is not None and not matches.any():
        # No passage has `pointer*` or `§`, and the words still count. An operator is still wanted.
        symbols = tuple(each for each in symbols if each.isascii() and not words_of(each))
    rest = " ".join(word for word in query.text.split() if not exact.symbols_of(word))
    marked = sum(not each.isalpha() for each in symbols)  # `US` may also be spelled out
    others = [one for one in query.language.content_words(rest) if one not in _OPERATOR_WORDS]
    mentioned = False
    if symbols and matches is not None and len(others) <= marked:
        if rest and not others and not words_of(" ".join(symbols)):
            spoken = exact.mentions(snapshot, symbols, matches > 0)
            matches, mentioned = (spoken, True) if spoken.any() else (matches, False)
        request = replace(request, allowed=request.allowed & (matches > 0))
    documents, is_name = named_documents(snapshot, query.text)
    lookup = Lookup(symbols, matches, documents, is_name, bool(symbols and not rest), mentioned)
    query = _with_keywords(_respelled(request), [one for one in keywords if one in symbols])
    return replace(request, query=replace(query, lookup=lookup, phrases=_required_phrases(request)))


def _with_keywords(query: Query, keywords: list[str]) -> Query:
    """The query with the stop words that it names as terms, and without its other ones."""
    if not keywords:
        return query
    own, kept = ENGLISH.terms([one.lower() for one in keywords]), ~ENGLISH.are_stops(query.terms)
    weights = np.append(query.weights[kept], np.ones(len(own)))
    return replace(query, terms=np.append(query.terms[kept], own), weights=weights)


def _required_phrases(request: Request) -> tuple[str, ...]:
    """A sentence may quote a message that no passage has word for word. Its words still count."""
    query = request.query
    if query.language.stop_words.isdisjoint(words_of(QUOTED.sub(" ", query.text))):
        return query.phrases
    return tuple(
        phrase
        for phrase in query.phrases
        if len(phrase.split()) == 1
        or exact.containing(request.snapshot, phrase, among=request.allowed).any()
    )


def _respelled(request: Request) -> Query:
    """The query with the other ways to write its numbers, and with its words' parts."""
    query, spoken = request.query, request.query.language
    weights = dict(zip(query.terms.tolist(), query.weights.tolist(), strict=True))
    variants = dict(query.variants)
    for spelling, words in chain(_other_spellings(query.text), _constituents(request)):
        terms = spoken.terms([spelling, *words])
        term, *own = terms.tolist()
        if term not in weights and own[0] in weights:
            rarity, *rarities = request.statistics.idf(
                terms
            )  # a variant is worth no more than they
            weights[term], variants[term] = weights[own[0]] * min(sum(rarities) / rarity, 1), own
    parts = parts_of(" ".join(word for word in query.text.split() if word not in _ORDINALS))
    for term in spoken.terms([part for part in parts if part not in spoken.stop_words]).tolist():
        weights.setdefault(term, PART_WEIGHT)
    terms, values = np.array(list(weights), np.uint64), np.array(list(weights.values()), float)
    return replace(query, terms=terms, weights=values, variants=variants)


def _other_spellings(text: str) -> Iterator[tuple[str, list[str]]]:
    """Each other spelling of a number, with the words of the text that it stands for."""
    for groups in map(words_of, _GROUPED.findall(text)):
        yield "".join(groups), groups
    for word in words_of(text):
        if word in _ORDINALS:
            yield _ORDINALS[word], [word]
        elif word[0].isdigit() and (parts := parts_of(word)):
            yield parts[0], [word]  # the number of `250mg`


def _constituents(request: Request) -> Iterator[tuple[str, list[str]]]:
    """For each word that the library lacks, the longest beginning and ending that it has.

    Unlike English, many languages join words into one: `Rheinbrücke`. It also mends a weak stemmer.
    """
    spoken = request.query.language
    words = [] if spoken is ENGLISH else spoken.content_words(request.query.text)
    for word in filter(str.isalpha, words):
        sizes = range(len(word), SHORTEST_CONSTITUENT - 1, -1)
        for pieces in ([word[:size] for size in sizes], [word[-size:] for size in sizes]):
            held = np.flatnonzero(request.statistics.frequencies(spoken.terms(pieces))[0])
            if len(held) and held[0] and pieces[held[0]] not in spoken.stop_words:
                yield pieces[held[0]], [word]


def named_documents(snapshot: Snapshot, text: str) -> tuple[Rows, bool]:
    """The numbers of the documents that a query names, and whether it is that name and no more.

    Within a longer query, only a name with a number or a suffix counts: `lab 7`, `setup.py`.
    """
    parts = _name_parts(text)
    if len(parts) > MOST_WORDS or not snapshot.size:
        return np.empty(0, np.int64), False
    whole = _documents(snapshot, [" ".join(parts)] if 0 < len(parts) <= LONGEST_NAME else [])
    if len(whole):
        return whole, True
    names = [" ".join(_name_parts(word)) for word in text.split() if _SUFFIX.search(word)]
    for end in (at + 1 for at, part in enumerate(parts) if part.isdigit()):
        starts = range(max(end - LONGEST_NAME, 0), end - 1)
        names += [" ".join(parts[start:end]) for start in starts if not parts[start].isdigit()]
    return _documents(snapshot, [name for name in names if " " in name]), False


def _documents(snapshot: Snapshot, names: list[str]) -> Rows:
    if not names:
        return np.empty(0, np.int64)
    wanted, keys = hash_words(names), []
    for table in snapshot.cached_by_keys("names4", partial(_names, snapshot)):
        edges = (table["names"].searchsorted(wanted, side) for side in ("left", "right"))
        keys.append(table["keys"][ranges(*edges)])
    rows = find(snapshot.keys, np.unique(np.concatenate(keys)))
    return snapshot.owners[rows[(rows >= 0) & snapshot.live[rows]]].astype(np.int64)


def _names(snapshot: Snapshot, keys: range) -> Arrays:
    """Every name of some documents, as sorted hashes beside the documents' keys."""
    statement = "SELECT key, id, title, metadata FROM documents WHERE key >= ? AND key < ?"
    rows = snapshot.catalogue.sql.run(statement, keys.start, keys.stop)
    pairs = [
        (key, name)
        for key, id, title, metadata in rows
        for name in (*_names_of(id, title), *_given_names(metadata))
    ]
    hashes = hash_words([name for _, name in pairs])
    order = np.argsort(hashes)
    return {"names": hashes[order], "keys": np.array([key for key, _ in pairs], np.int64)[order]}


def _names_of(id: str, title: str) -> Iterator[str]:
    """`week3/lab-07-friction.md` is `lab 7 friction`, with its suffix or folder, and `lab 7`."""
    folder, name = ["", *id.split("/")][-2:]
    stem = _SUFFIXES.sub("", name)
    own, above = _name_parts(stem), _name_parts(folder)
    yield " ".join(own)
    if stem != name:
        yield " ".join(_name_parts(name))
    if above:
        yield " ".join(above + own)
        yield " ".join(above + _name_parts(name))
    label = _LABEL.match(title)
    for parts in (own, above, _name_parts(label[0]) if label else []):
        for end in range(2, len(parts) + 1):
            if parts[end - 1].isdigit() and not parts[0].isdigit():
                yield " ".join(parts[:end])


def _given_names(metadata: str) -> list[str]:
    """A document's aliases, tags and authors, which neither model reads."""
    if len(metadata) <= len("{}"):
        return []
    values = field_values(orjson.loads(metadata), _NAMING_FIELDS)
    return [" ".join(_name_parts(value)) for value in values]


def _name_parts(text: str) -> list[str]:
    return [part.lstrip("0") or "0" for part in _NAME_PART.findall(text.casefold())]
