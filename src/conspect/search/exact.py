"""Which passages have a phrase, a symbol or a regular expression? Their text decides.

Postings narrow the passages down where there are words, and SQLite where there are none.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache, reduce
from itertools import islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from conspect.errors import InputError
from conspect.language.languages import Language
from conspect.language.scanner import scan, words_of
from conspect.records import context_of
from conspect.search.keywords import keyword_pattern
from conspect.search.request import Mask, Request, Scored
from conspect.store.segment import Rows
from conspect.store.snapshot import Snapshot

MATCHES = "(matches)"
HALF_WAY = 2.0  # the number of matches that earns half the score
MOST_SYMBOLS = 8  # of a query; each may cost a pass over all the text
MOST_COUNTED = 20  # matches in one passage

_BATCH_ROWS = 4096
_OPERATOR = r"[-+*/%=<>&|^~]"
_QUOTED = re.compile(r'["“„`]([^"“”`\s]+)["”“`][,.;:?!]*')
_CODE_WORD = re.compile(r"^(?:\.|--|%|#|\$)[^\W\d]|^__\w+__$|[*=<>&|^~@\\]|::")
_PUNCTUATION = re.compile(r"""[-–—.,;:!?'"‘’“”„…()/。，？！¿¡]|\.{3,}|[?!]{2,}|--""")


def symbols_of(text: str) -> tuple[str, ...]:
    """A text's operators, and its words whose marks matter: `->`, `.NET`, `--force`."""
    found = []
    for piece in text.split():
        quoted = _QUOTED.fullmatch(piece)
        bare = quoted[1] if quoted else piece.strip('"“”„`')
        if any(map(str.isalnum, bare)):
            bare = bare.rstrip(",.;:?!)").lstrip("(")
            found += [bare] if _CODE_WORD.search(bare) else []
        elif quoted or bare == text.strip() in ("--", "/"):
            found.append(bare)
        elif bare and not _PUNCTUATION.fullmatch(bare):
            found.append(bare[:-1] if len(bare) > 1 and bare[-1] in "?,." != bare[0] else bare)
    return tuple(dict.fromkeys(found))[:MOST_SYMBOLS]


def symbol_pattern(symbol: str) -> re.Pattern[str]:
    """Matches a symbol, but not within a longer word or operator: `=` is not in `==`."""
    if symbol.isalpha():
        return keyword_pattern(symbol)
    before, after = (r"\w" if end.isalnum() else _OPERATOR for end in (symbol[0], symbol[-1]))
    after += r"|\w" if symbol[0].isalnum() and symbol[-1] == "*" else ""  # `B*` is no product
    return re.compile(rf"(?<!{before}){re.escape(symbol)}(?!{after})", re.IGNORECASE)


def mention_pattern(operator: str) -> re.Pattern[str]:
    """Matches an operator where a text speaks of it: quoted alone, called one, or as a noun."""
    own, quote = re.escape(operator), "[`'\"‘’“”]"
    before = "|".join(rf"(?<=\b{word} )" for word in ("the", "operator", "use", "using"))
    after = r" (?:operator|sign|symbol|is|means|stands)\b"
    return re.compile(
        rf"(?<={quote}){own}(?={quote})|(?<=\(){own}(?=\))"
        rf"|(?:{before}){own}(?=[,.]?(?:\s|$))|(?<!\S){own}(?={after})",
        re.IGNORECASE,
    )


@lru_cache(maxsize=32)
def regular_expression(text: str) -> Any:
    """A user's pattern, compiled by RE2, whose time is linear in the text whatever the pattern."""
    import re2

    options = re2.Options()
    options.log_errors = False
    try:
        return re2.compile(f"(?m){text}", options)
    except re2.error as error:
        cause = error.args[0].decode(errors="replace").replace("(?m)", "")
        raise InputError(
            f"the regular expression is wrong ({cause}). Write it in RE2's syntax."
        ) from None


def occurrences(snapshot: Snapshot, symbols: Sequence[str], among: Mask) -> NDArray[np.float32]:
    """How often each of some rows has any of these symbols."""
    counts = np.zeros(snapshot.rows, np.float32)
    for symbol in symbols:
        if words_of(symbol):
            candidates = _with_words(snapshot, symbol, among, in_context=False)
        else:
            candidates = among & snapshot.with_substring(symbol)
        counts += _counts(snapshot, symbol_pattern(symbol), candidates)
    return counts


def mentions(snapshot: Snapshot, operators: Sequence[str], among: Mask) -> NDArray[np.float32]:
    """How often each of some rows speaks of any of these operators."""
    counts = (_counts(snapshot, mention_pattern(one), among) for one in operators)
    return sum(counts, np.zeros(snapshot.rows, np.float32))


def by_regex(request: Request) -> Scored:
    """The passages that match the query as a regular expression, those with most matches first."""
    pattern = regular_expression(request.query.text)
    return by_matches(_counts(request.snapshot, pattern, request.allowed), request.allowed)


def by_matches(counts: NDArray[np.float32], allowed: Mask) -> Scored:
    """The rows that have a match, scored by their number of matches."""
    rows, scores = np.flatnonzero((counts > 0) & allowed), counts / (counts + HALF_WAY)
    return Scored(rows, scores[rows], lambda some: {MATCHES: scores[some]})


def containing(
    snapshot: Snapshot, phrase: str, *, among: Mask | None = None, in_context: bool = False
) -> Mask:
    """The rows, or those `among` some, that have a word or phrase: anywhere, or in their title."""
    among = snapshot.live if among is None else among
    mask = _with_words(snapshot, phrase, among, in_context=in_context)
    for symbol in () if in_context else symbols_of(phrase if words_of(phrase) else f"`{phrase}`"):
        mask = occurrences(snapshot, [symbol], mask) > 0
    return mask


def _with_words(snapshot: Snapshot, phrase: str, among: Mask, *, in_context: bool) -> Mask:
    """The rows that have a phrase's words in a row, as their own language stems them."""
    words = words_of(phrase)
    signed = [word for word in words_of(phrase, compounds=True) if word.endswith(("+", "#"))]
    masks = [np.zeros(snapshot.rows, np.bool_)]
    for language in snapshot.languages:
        mask = among & snapshot.written_in(language)
        for term in set(language.terms(words + signed).tolist()):
            rows, counts = snapshot.postings(term)
            held = np.zeros(snapshot.rows, np.bool_)
            held[rows] = counts[:, int(in_context)] > 0
            mask &= held
        for rows in _batches(mask) if len(words) > 1 else ():
            mask[rows] = _in_a_row(snapshot, rows, words, language, in_context)
        masks.append(mask)
    return reduce(np.logical_or, masks)


def _in_a_row(
    snapshot: Snapshot, rows: Rows, words: list[str], language: Language, in_context: bool
) -> Mask:
    texts = [
        text
        for passage in snapshot.passages(rows)
        for text in (context_of(passage.title, passage.heading), "" if in_context else passage.text)
    ]
    found, terms = scan(texts, compounds=False), language.terms(words)
    stream = language.terms(found.words)[found.tokens]
    starts = np.flatnonzero(stream[: max(len(stream) - len(terms) + 1, 0)] == terms[0])
    for offset, term in enumerate(terms):
        starts = starts[stream[starts + offset] == term]
    owners = found.bounds.searchsorted(starts, side="right") - 1
    held = np.zeros(len(rows), np.bool_)
    held[owners[starts + len(terms) <= found.bounds[owners + 1]] // 2] = True
    return held


def spans_of(pattern: Any, text: str) -> list[tuple[int, int]]:
    """Where a pattern first matches in a text."""
    return [found.span() for found in islice(pattern.finditer(text), MOST_COUNTED)]


def _counts(snapshot: Snapshot, pattern: Any, among: Mask) -> NDArray[np.float32]:
    counts = np.zeros(snapshot.rows, np.float32)
    for rows in _batches(among):
        counts[rows] = [len(spans_of(pattern, each.text)) for each in snapshot.passages(rows)]
    return counts


def _batches(mask: Mask) -> Iterator[Rows]:
    rows = np.flatnonzero(mask)
    return (rows[start : start + _BATCH_ROWS] for start in range(0, len(rows), _BATCH_ROWS))
