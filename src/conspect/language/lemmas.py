"""Dictionary forms: exceptions and irregular forms, then rules checked against a vocabulary."""

import re
from collections.abc import Container, Mapping

from conspect.language.irregular import PAST, PLURALS
from conspect.language.tokenizer import is_literal

_ENDINGS = {
    "NNS": "s",
    "NNPS": "s",
    "VBZ": "s",
    "VBD": "ed",
    "VBN": "ed",
    "VBG": "ing",
    "JJR": "er",
    "RBR": "er",
    "JJS": "est",
    "RBS": "est",
}
_DOUBLED = re.compile(r"([bdgmnprt])\1$|(?<=[a-z]{3}[eo])ll$")
_DROPPED_E = re.compile(
    r"(?:[cuv]|[^z]z|[^s]s|[bcdfgkptz]l|[dre]g|[ae]ng|(?:[^aeiou]|qu)[aiu][bdgklmnr]|[^aeo]at"
    r"|[^aeiou]ut|[^aeiou]o[dkt]|[cnv]it|[^l]let|ced|creat|^[^aeiou]*[aeiou][^aeiouwxy])$"
)
_NOT_INFLECTED = re.compile(r"(?:\d'?s|ss|(?:nom|mat|net|phys|polit|eth|ynam|nalyt|uist)ics)$")
_MEN = re.compile(r".{2,}(?<![iu])men")  # not "specimen" or "lumen"
_VERB_PREFIX = re.compile(r"(?:re-?|under|un|over|mis|out|with|fore|up)+")


def lemma(word: str, tag: str, exceptions: Mapping[str, str], vocabulary: Container[str]) -> str:
    """The lemma of a word with a Penn tag. Only names, code and "I" keep their capitals."""
    if is_literal(word):
        return word.strip("`$ ") or word
    word = word.replace("’", "'").replace("\u00ad", "") or word
    if tag == "NNP":
        return word
    lower = word.lower()
    if (exception := exceptions.get(f"{lower} {tag}")) and tag != "NNPS":
        return exception
    base = _irregular(lower, tag) or _without_ending(lower, _ENDINGS.get(tag, ""), vocabulary)
    return word[: len(base)] if tag == "NNPS" and lower.startswith(base) else base


def _irregular(word: str, tag: str) -> str | None:
    """Compounds follow their last part, as "rebuilt" and "chairwomen" do."""
    if tag == "NNS":
        return word[:-2] + "an" if _MEN.fullmatch(word) else PLURALS.get(word)
    if tag not in ("VBD", "VBN"):
        return None
    prefix = _VERB_PREFIX.match(word)
    if prefix and (root := PAST.get(word[prefix.end() :])):
        return prefix[0] + root
    return PAST.get(word)


def _without_ending(word: str, ending: str, vocabulary: Container[str]) -> str:
    stem = word.removesuffix(ending)
    if stem == word or len(stem) < 2 or _NOT_INFLECTED.search(word):
        return word
    guesses = _before_s(stem) if ending == "s" else _before_vowel(stem, ending)
    return next((guess for guess in guesses if guess in vocabulary), guesses[0])


def _before_s(stem: str) -> list[str]:
    """What may be left of a word without its -s, likeliest first."""
    if stem.endswith("ie") and len(stem) > 3:
        return [stem[:-2] + "y", stem]
    if stem.endswith(("sse", "she", "che", "xe", "zze")) or (stem[-2:] == "oe" and len(stem) > 4):
        return [stem[:-1], stem]
    if stem.endswith("se"):
        return [stem, stem[:-2] + "sis", stem[:-1]]
    if stem.endswith("ice"):
        return [stem, stem[:-3] + "ix", stem[:-3] + "ex"]
    if stem.endswith("ve"):
        return [stem, stem[:-2] + "f", stem[:-2] + "fe"]
    return [stem.removesuffix("'")]


def _before_vowel(stem: str, ending: str) -> list[str]:
    """What may be left of a word without its -ed, -ing, -er or -est, likeliest first."""
    if len(stem) == 2 and stem[1] in "iy":
        return [stem[0] + "ie"]
    if stem.endswith("e"):
        return [stem + "e", stem] if ending != "ing" else [stem]
    if stem.endswith("i") and ending != "ing":
        return [stem[:-1] + "y", stem + "e"]
    if len(stem) > 3 and _DOUBLED.search(stem):
        return [stem[:-1], stem]
    return [stem + "e", stem] if _DROPPED_E.search(stem) else [stem, stem + "e"]
