"""The noun phrases of a sentence that could name something: "marginal cost", "law of demand"."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.concepts.columns import ColumnTable, TableSpec
from conspect.concepts.context import Outline
from conspect.concepts.definitions import LIKELY, definitions
from conspect.concepts.generic import LOOSE_MODIFIERS, QUANTITIES
from conspect.concepts.glossaries import glossary_entry
from conspect.concepts.quotes import spelled
from conspect.concepts.sections import BACK_MATTER, RUNNING, is_prose, prose
from conspect.language.languages import ENGLISH
from conspect.language.scanner import words_of
from conspect.records import Analysis, Document, Sentence, Token

LONGEST_TERM = 5  # words; longer phrases describe rather than name
FRONT_MATTER = 1_000  # characters within which a person's name outside a sentence is a byline
LINKS = frozenset({"of", "to"})  # as in "economies of scale" and "barriers to entry"
ARTICLES = frozenset({"a", "an", "the"})
CORE_RELATIONS = frozenset({"nsubj", "nsubj:pass", "obj", "root"})

NESTED, WHOLE, EXTENDED = range(3)
"""Extents of a phrase: "cost", "marginal cost" and "marginal cost of labor" in the last of them."""

PLAIN, CORE, MINOR = range(3)
"""Roles of a phrase: any other, a subject or object, and a minor one.

That is a unit of measure, part of a name, or an attribute such as "large-scale".
"""

_WORD = re.compile(r"[^\W\d_][\w.&+#'’-]*|\d[A-Z]\w*")
_BRACKETED = re.compile(r"[*_]*\s\(([A-Z][A-Za-z]{0,5}[A-Z])s?\)")
_WORDS = re.compile(r"[\w ]+")
_ABBREVIATIONS = re.compile(r"\w*[A-Z]{2}s")
_IN_PATH = re.compile(r"(?:^|\W)/\Z")  # what precedes "etc" in "/etc", and not "or" in "and/or"
_AFTER_PREFIX = re.compile(r"::?[a-z]")  # what follows "mailto", and "std" in "std::map"
_CITED = re.compile(  # what follows an author's name
    r"(?:,? (?:and |& )?[A-Z][\w-]+){0,2},?\s(?:et\.? al\b|\(?(?:19|20)\d\d[a-z]?[);])"
)


class NounPhrase(NamedTuple):
    """Tokens `first` to `last` inclusive, as a key that ignores case and number."""

    term: str
    first: int
    last: int


class PhraseMention(NamedTuple):
    """A phrase in its sentence. The shorter phrases inside it are mentions too.

    `definition` says how surely the sentence defines it, from 0 to 1. `acronym` is what the text
    abbreviates it to, as in "marginal cost (MC)". The last three are as in `Prose`.
    """

    term: str
    spelling: str
    start: int
    end: int
    sentence: int
    sentence_end: int
    extent: int
    role: int
    definition: float
    acronym: str
    form: int
    section: int
    digest: int


def word_key(text: str, token: Token) -> str:
    """The lower-case word, in the singular if it is a common noun or an abbreviation."""
    written = text[token.start : token.end]
    if written[-1] == "s" and _ABBREVIATIONS.fullmatch(written):
        return written[:-1].lower()
    return (token.lemma if token.upos == "NOUN" else written).lower()


def term_key(keys: Sequence[str]) -> str:
    """The keys of some words as the key of their phrase, in which a hyphen is a space."""
    return " ".join(" ".join(keys).replace("-", " ").split())


def wording(phrase: str) -> str:
    """A phrase as stems without articles, so that "the firms" and "a firm" are the same."""
    return " ".join(stems for word in phrase.split() if (stems := _word_stems(word)))


@lru_cache(maxsize=100_000)
def _word_stems(word: str) -> str:
    return " ".join(ENGLISH.stem([part for part in words_of(word) if part not in ARTICLES]))


def phrases(text: str, sentence: Sentence) -> list[NounPhrase]:
    """Each noun with every stretch of the modifiers before it, and links of two such phrases."""
    tokens = sentence.tokens
    keys = [word_key(text, token) for token in tokens]
    spans: list[tuple[int, int]] = []
    starting: dict[int, list[int]] = {}
    for last, token in enumerate(tokens):
        if _is_noun(keys[last], token) and not _joined(text, tokens, last, +1):
            for first in _beginnings(text, tokens, keys, last):
                spans.append((first, last))
                starting.setdefault(first, []).append(last)
    for first, last in spans[:]:
        if last + 1 == len(tokens) or keys[last] in QUANTITIES:
            continue
        following = tokens[last + 1]
        if keys[last + 1] in LINKS and following.upos == "ADP":
            ends = [end for end in starting.get(last + 2, ()) if tokens[end].head == last]
            spans += [(first, end) for end in ends]
        elif first == last and following.xpos == "VBN" and following.head == last:
            spans.append((first, last + 1))  # "quantity demanded"
    spans += filter(None, [_full_form(text, tokens, last) for last in {end for _, end in spans}])
    named = (
        NounPhrase(term_key(keys[first : last + 1]), first, last)
        for first, last in sorted(set(spans))
    )
    return [phrase for phrase in named if phrase.term.count(" ") < LONGEST_TERM]


def noun_phrases(text: str, sentence: Sentence) -> list[str]:
    """The sentence's longest noun phrases as written, without determiners or pronouns."""
    if not is_prose(text, sentence):
        return []
    tokens, found, reach = sentence.tokens, [], -1
    for _, first, last in sorted(phrases(text, sentence), key=lambda one: (one.first, -one.last)):
        if first > reach:
            found.append(spelled(text, tokens[first].start, tokens[last].end))
            reach = last
    return found


def mentions(document: Document, analysis: Analysis) -> Iterator[PhraseMention]:
    """The phrases of a document's prose, in the order of their starts. No cited author is one."""
    text, outline = document.text, Outline(document)
    sentences = list(prose(document, analysis))
    for written, following in zip_longest(sentences, sentences[1:]):
        sentence, form, section, digest = written
        if section == BACK_MATTER and form != RUNNING:
            continue
        found, tokens = phrases(text, sentence), sentence.tokens
        entry = glossary_entry(text, written, following, outline)
        defined = {(0, entry.length - 1): 1.0} if entry else definitions(text, written, outline)
        for (term, first, last), extent in zip(found, _extents(tokens, found), strict=True):
            start, end = tokens[first].start, tokens[last].end
            byline = form != RUNNING and tokens[last].deprel == "flat" and start < FRONT_MATTER
            if tokens[last].upos == "PROPN" and (byline or _CITED.match(text, end)):
                continue
            if _IN_PATH.search(text, max(start - 2, 0), start) or _AFTER_PREFIX.match(text, end):
                continue
            yield PhraseMention(
                term,
                spelled(text, start, end),
                start,
                end,
                sentence.start,
                entry.end if entry else sentence.end,
                extent,
                _role(text, tokens, first, last, extent),
                defined.get((first, last), 0.0),
                _acronym(term, text, end),
                form,
                section,
                digest,
            )


def defining(table: ColumnTable) -> NDArray[np.float32]:
    """How surely each mention is defined by its sentence, or 0 if it more likely is not."""
    return np.asarray(table["definition"] * (table["definition"] >= LIKELY))


def _extents(tokens: Sequence[Token], found: list[NounPhrase]) -> Iterator[int]:
    simple = {
        (first, last)
        for _, first, last in found
        if tokens[last].xpos != "VBN"
        and not any(token.upos == "ADP" and token.deprel == "case" for token in tokens[first:last])
    }
    whole = [
        (first, last)
        for first, last in simple
        if not any(a <= first and last <= b and b - a > last - first for a, b in simple)
    ]
    for _, first, last in found:
        if (first, last) in simple:
            yield WHOLE if (first, last) in whole else NESTED
        else:
            governs = any(token.head == last for token in tokens[last:])
            ends = not governs if tokens[last].xpos == "VBN" else any(b == last for _, b in whole)
            yield EXTENDED if ends and any(a == first for a, _ in whole) else NESTED


def _role(text: str, tokens: Sequence[Token], first: int, last: int, extent: int) -> int:
    counted = first > 0 and "NUM" in (tokens[first - 1].upos, tokens[first].upos)
    attribute = tokens[last].head > last and _joined(text, tokens, last, -1) and extent == NESTED
    if counted or attribute or (extent == NESTED and tokens[last].upos == "PROPN"):
        return MINOR
    return CORE if any(one.deprel in CORE_RELATIONS for one in tokens[first : last + 1]) else PLAIN


def _acronym(term: str, text: str, end: int) -> str:
    bracketed = _BRACKETED.match(text, end)
    if bracketed is None:
        return ""
    words = term.split()
    initials = [
        "".join(word[0] for word in words if word not in omitted) for omitted in ((), LINKS)
    ]
    return bracketed[1] if bracketed[1].lower() in initials else ""


def _full_form(text: str, tokens: Sequence[Token], last: int) -> tuple[int, int] | None:
    """The phrase that a bracket abbreviates, whatever its words: "large language model (LLM)"."""
    end = tokens[last].end
    if not _BRACKETED.match(text, end):
        return None
    for first in range(last, -1, -1):
        words = term_key([text[tokens[first].start : end].lower()])
        if _WORDS.fullmatch(words) and _acronym(words, text, end):
            return (first, last) if is_word(words.partition(" ")[0]) else None
    return None


def _is_noun(key: str, token: Token) -> bool:
    return token.upos in ("NOUN", "PROPN") and len(key) > 1 and is_word(key) and key != "etc."


def is_word(key: str) -> bool:
    """Whether a key is a word of content: no stop word, number or symbol."""
    return key not in ENGLISH.stop_words and _WORD.fullmatch(key) is not None


def _joined(text: str, tokens: Sequence[Token], index: int, side: int) -> bool:
    """Whether a hyphen joins the token to a word on that side, as in "long-run"."""
    if not 0 <= index + 2 * side < len(tokens):
        return False
    left, hyphen, right = tokens[index + side - 1 : index + side + 2]
    return hyphen.end == right.start and text[left.end : right.start] == "-"


def _beginnings(text: str, tokens: Sequence[Token], keys: list[str], last: int) -> Iterator[int]:
    """The tokens at which a phrase that ends with the noun `last` can begin."""
    first = last
    while last - first < 2 * LONGEST_TERM:
        if _joined(text, tokens, first, -1):
            first -= 2
            continue
        if _WORD.fullmatch(keys[first]) and "/" not in keys[first:last]:
            yield first
        if first == 0 or not text[tokens[first - 1].end : tokens[first].start].isspace():
            return
        first -= 1
        attached = first < tokens[first].head <= last + 2 and _modifies(keys[first], tokens[first])
        if not attached and not tokens[first].upos == tokens[first + 1].upos == "PROPN":
            return


def _modifies(key: str, token: Token) -> bool:
    if key in LOOSE_MODIFIERS or token.xpos in ("JJR", "JJS") or not is_word(key):
        return False
    if token.upos == "ADV":
        return key.endswith("ly")  # "perfectly competitive firm"
    return token.upos in ("NOUN", "PROPN", "ADJ") or token.deprel in ("amod", "compound")


MENTIONS = TableSpec("phrases", 33, PhraseMention, mentions)
