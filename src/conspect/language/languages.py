"""How a language's words become terms: its stop words and its stemmer.

A stem is the same term in every language, so that names and numbers match across languages. Each
language's stop words are terms of its own, since the German `die` is not the English one.
"""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path
from typing import AnyStr, NamedTuple

import numpy as np
import Stemmer
from numpy.typing import NDArray

from conspect.language.scanner import (
    NO_WORD,
    Hashes,
    Scan,
    hash_lines,
    hash_with,
    hash_words,
    scan,
    words_of,
)

VERSION = 4  # raise it whenever a text would give other terms, so that postings are rebuilt
CODE = "S4"  # the NumPy type of a language's code

_PLAIN = r"\u3400-\u9fff\uac00-\ud7af"  # Han and Hangul have no accents
_MAY_HAVE_ACCENTS = re.compile(f"[^0-9a-z{_PLAIN}]")
_ACCENTED_LINE = rf"\n([!-~{_PLAIN}]*+.++)"  # slow to compile, and seldom needed
_ACCENTS = re.compile(r"[\u0300-\u036f\u0591-\u05c7\u0640\u064b-\u065f\u0670]")  # and vowel marks
_BARE = str.maketrans(dict(zip("łıøđħðæœ", [*"liodhd", "ae", "oe"], strict=True)))
_CYRILLIC = re.compile(r"[\u0400-\u04ff]")
_ENGLISH_STOP_WORDS = """
    a an the this that these those some any each every either neither both all another such
    i me my mine myself we us our ours ourselves you your yours yourself yourselves
    he him his himself she her hers herself it its itself they them their theirs themselves
    who whom whose which what whatever whichever when where why how whether
    am is are was were be been being have has had having do does did doing
    can could may might must shall should will would ought cannot
    i'm i've i'd i'll we're we've we'd we'll you're you've you'd you'll he's she's it's
    they're they've they'd they'll that's there's here's what's who's how's where's let's
    isn't aren't wasn't weren't hasn't haven't hadn't doesn't don't didn't
    can't couldn't mustn't shouldn't won't wouldn't
    about above across after against along among around as at before below between beyond by
    during for from in into of off on onto out over per since than through throughout
    to toward towards under until up upon via with within without
    and or but nor so yet if because although though while whereas unless
    not no also too very just only even ever again already still quite rather
    then there here thus hence therefore however moreover thereby
    more most much many other others own same
    anyone anything someone something everyone everything etc e.g i.e
"""


@dataclass(frozen=True, eq=False)
class Language:
    """Snowball stemmers, and stop words: those that count only where a query needs them.

    There is one object for each ISO 639-1 code. Get it from `language`.
    """

    code: str
    algorithms: tuple[str, ...]
    stop_words: frozenset[str]

    def __reduce__(self) -> tuple[Callable[[str], Language], tuple[str]]:
        return language, (self.code,)

    def stem(self, words: Sequence[str]) -> list[str]:
        """The stem of each lower-case word. A stem is a stop word's only if its word is one."""
        if self is ENGLISH:
            stems = self._stemmed([unaccented(word) for word in words])
            return [
                word if word in self.stop_words or stem in self.stop_words else stem
                for word, stem in zip(words, stems, strict=True)
            ]
        plain = list(map(_for_stemming, words))
        return [
            f"{word}:{self.code}"
            if word in self.stop_words
            else f"{stem}:"
            if stem in ENGLISH.stop_words
            else (stem if stem.isascii() else unaccented(stem)) or word
            for word, stem in zip(words, self._stemmed(plain), strict=True)
        ]

    def terms(self, words: Sequence[str]) -> Hashes:
        """The term of each lower-case word, which is the hash of its stem."""
        return hash_words(self.stem(words))

    def terms_of_lines(self, lines: bytes) -> Hashes:
        """The same, quickly, for a whole vocabulary of a word a line."""
        return terms_by_language([self], lines)[0]

    def are_stops(self, hashes: Hashes) -> NDArray[np.bool_]:
        """Which of these are the hashes of stop words."""
        table = self._stop_table
        return np.asarray(table[hashes % np.uint64(len(table))] == hashes)

    def content_words(self, text: str) -> list[str]:
        """The text's lower-case words in order, without stop words."""
        return [word for word in words_of(text) if word not in self.stop_words]

    def content_stems(self, text: str) -> list[str]:
        """The stems of those words."""
        return self.stem(self.content_words(text))

    def _stemmed(self, words: list[AnyStr]) -> list[AnyStr]:
        for algorithm in self.algorithms:  # a new stemmer each time, since threads cannot share one
            words = Stemmer.Stemmer(algorithm, 0).stemWords(words)
        return words

    @cached_property
    def _stop_table(self) -> Hashes:
        """The stop words' hashes, each at its remainder by the table's length."""
        hashes = hash_words(sorted(self.stop_words))
        size = np.uint64(len(hashes) ** 2 // 4 + 1)  # one in eight such lengths has no collision
        while len(set((hashes % size).tolist())) < len(hashes):
            size += np.uint64(1)
        table = np.zeros(size, np.uint64)
        table[hashes % size] = hashes
        return table


ENGLISH = Language("en", ("english",), frozenset(_ENGLISH_STOP_WORDS.split()))
UNKNOWN = Language("und", ("english",), frozenset())
"""Of a text that is known only not to be English."""

_known = {each.code: each for each in (ENGLISH, UNKNOWN)}


def language(code: str) -> Language:
    """The language with an ISO 639-1 code."""
    if code not in _known:
        algorithms = tuple(_table()["stemmers"].get(code, "english").split())
        stop_words = frozenset(_table()["stop_words"].get(code, "").split())
        _known.setdefault(code, Language(code, algorithms, stop_words))
    return _known[code]


def terms_by_language(languages: Sequence[Language], lines: bytes) -> list[Hashes]:
    """What `Language.terms` gives in each language, for a whole vocabulary of a word a line."""
    words, found = hash_lines(lines), []
    stemmed: dict[tuple[tuple[str, ...], bytes], bytes] = {}  # many languages share a stemmer
    for each in languages:
        plain = _unaccented_lines(lines, unaccented if each is ENGLISH else _for_stemming)
        if (key := (each.algorithms, plain)) not in stemmed:
            stemmed[key] = b"\n".join(each._stemmed(plain.split(b"\n")))
        stems = hash_lines(stemmed[key])
        clashes, stops = ENGLISH.are_stops(stems), each.are_stops(words)
        if each is ENGLISH:
            found.append(np.where(stops | clashes, words, stems))
            continue
        bare = hash_lines(_unaccented_lines(stemmed[key], unaccented))
        stems = np.where(clashes, hash_with(stems, ":"), np.where(bare == NO_WORD, words, bare))
        found.append(np.where(stops, hash_with(words, f":{each.code}"), stems))
    return found


def _unaccented_lines(lines: bytes, strip: Callable[[str], str]) -> bytes:
    if lines.isascii():
        return lines
    text = re.sub(_ACCENTED_LINE, lambda line: f"\n{strip(line[1])}", f"\n{lines.decode()}")
    return text[1:].encode()


def _for_stemming(word: str) -> str:
    """Accents go first, so that a query may lack them; but Russian endings need their breve."""
    return word if word.isascii() or _CYRILLIC.match(word) else unaccented(word)


class Words(NamedTuple):
    """A scan in which a word is numbered once for each language that has it."""

    scan: Scan
    codes: NDArray[np.bytes_]  # each word's language
    stops: NDArray[np.bool_]


def distinct_codes(codes: NDArray[np.bytes_]) -> list[bytes]:
    """The languages among many codes, in order. Those of one language mostly come in a row."""
    numbers = codes.view(np.uint32)
    return sorted({*codes[:1].tolist(), *codes[1:][numbers[1:] != numbers[:-1]].tolist()})


def scan_by_language(texts: Sequence[str], codes: NDArray[np.bytes_]) -> Words:
    """Split texts, of the languages with these codes, into all that the index has for them."""
    found = []
    for code in distinct_codes(codes) or [b"en"]:
        own, spoken = codes == code, language(code.decode())
        chosen = (
            texts
            if own.all()
            else [text * bool(kept) for text, kept in zip(texts, own, strict=True)]
        )
        part = scan(chosen, parts=True)
        salted = (
            part
            if spoken is ENGLISH
            else replace(part, hashes=part.hashes ^ hash_words([f":{spoken.code}"]))
        )
        found.append(
            Words(salted, np.full(len(part.hashes), code, CODE), spoken.are_stops(part.hashes))
        )
    if len(found) == 1:
        return found[0]
    scans, word_codes, stops = zip(*found, strict=True)
    return Words(Scan.joined(scans), np.concatenate(word_codes), np.concatenate(stops))


@cache
def _table() -> dict[str, dict[str, str]]:
    import tomllib

    return tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))


def unaccented(word: str) -> str:
    """A word without its accents, strokes and vowel marks."""
    if word.isascii() or not _MAY_HAVE_ACCENTS.search(word):
        return word
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", word.casefold()).translate(_BARE))
    return unicodedata.normalize("NFC", bare) or word
