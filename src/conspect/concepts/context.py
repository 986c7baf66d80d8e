"""Features that tell whether a sentence leans on its context: its place, and its kinds of words."""

from __future__ import annotations

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cache, cached_property, lru_cache

from conspect.concepts.generic import EVALUATIONS, GENERIC_NOUNS, word_set
from conspect.concepts.sections import FRAGMENT, Prose
from conspect.concepts.syntax import DependencyTree
from conspect.language.lexicon import UNKNOWN, Floats, lexicon
from conspect.records import Document

REACH = 1_000  # characters before a sentence that are taken to set its scene
NEARBY = 4_000  # characters on each side in which a phrase is sought again
JUDGING = 0.48  # the least cosine with a listed word of praise, for a modifier to count as one
COUNTABLE = 5  # a noun is, if its plural ranks no more than this many times lower in English
RARE = 2_000  # the rank in English from which a word tells something: a platitude has few
UNIQUE = word_set("world earth sun moon sky century internet past future user body brain economy")

_FUNCTION_WORDS = ("DET", "PRON", "ADV", "AUX", "SCONJ", "CCONJ", "PART", "PUNCT", "ADP", "SYM")
_SUPPOSING = re.compile(r"\b(?:[Ss]uppose|[Ii]magine|Consider|Assume|Say|[Ll]et['’]s|Let us)\b")
_EXAMPLE = re.compile(r"(?i)\b(?:example|instance|listing|figure|table \d)")
_AFTER_LISTING = re.compile(r"(?:```|~~~|\n {3,}[^\n]*[^\s.:]|</pre>|[;{})])\s*\Z")
_GLOSSARY = re.compile(  # and not "Function definitions"
    r"(?m)\b(?:glossary|terminology|key terms|vocabulary)\b|^[\d. ]*(?:.* and )?definitions\W*$"
)
_LABEL = re.compile(r"\n[a-z][^\n.:]{2,30}\Z")  # of which the next paragraph may be the description
_ITEM = re.compile(r"\s*(?:[-*+•|]|\(?\w{1,2}[.)])\s")
_IDENTIFIER = re.compile(r"[`_\\]|[a-z][A-Z]|\w\.\w{2}|^--?\w")


@lru_cache(maxsize=50_000)
def nearest(word: str, others: frozenset[str]) -> float:
    """The highest cosine of a word's vector with those of some others."""
    return float((_vectors(others) @ lexicon().centre([word])).max())


@cache
def _vectors(words: frozenset[str]) -> Floats:
    return lexicon().vectors(lexicon().find(words))


class Outline:
    """A document's title and headings."""

    def __init__(self, document: Document) -> None:
        self._starts = [heading.start for heading in document.headings]
        title = document.title or document.text[:200].partition("\n")[0]
        self._titles = [title.lower(), *(heading.title.lower() for heading in document.headings)]

    def over(self, offset: int) -> tuple[int, str]:
        """Where the nearest heading before an offset starts, and its words with the title's."""
        number = bisect_right(self._starts, offset)
        start = self._starts[number - 1] if number else 0
        return start, f"{self._titles[0]}\n{self._titles[number]}"

    def is_glossary(self, offset: int) -> bool:
        """Whether those announce definitions."""
        return _GLOSSARY.search(self.over(offset)[1]) is not None


class SentenceInContext(DependencyTree):
    """A sentence's tree, with the text that leads up to it."""

    def __init__(self, text: str, found: Prose, outline: Outline) -> None:
        super().__init__(text, found.sentence)
        self.found, self._outline = found, outline

    @cached_property
    def _paragraph(self) -> int:
        reach = max(self.sentence.start - REACH, 0)
        return max(self.text.rfind("\n\n", reach, self.sentence.start), reach)

    @cached_property
    def _before(self) -> str:
        return self.text[self._paragraph : self.sentence.start].lower()

    @cached_property
    def in_glossary(self) -> bool:
        """Whether the title or the nearest heading announces definitions."""
        return self._outline.is_glossary(self.sentence.start)

    @cached_property
    def _nearby(self) -> str:
        return self.text[max(self.sentence.start - NEARBY, 0) : self.sentence.end + NEARBY].lower()

    @cached_property
    def place_features(self) -> set[str]:
        """Where the sentence stands in its paragraph and section, and what comes before it."""
        text, start, end = self.text, self.sentence.start, self.sentence.end
        earlier = text[max(self._paragraph - 200, 0) : self._paragraph]
        sentences = self._before.count(". ") + self._before.count(".\n")
        holds = {
            f"after {min(sentences, 3)} sentences": True,
            "opens its section": start - self._outline.over(start)[0] < 120,
            "in a glossary": self.in_glossary,
            "fragment": self.found.form == FRAGMENT,
            "item": _ITEM.match(text, text.rfind("\n", self._paragraph, start) + 1),
            "supposed": _SUPPOSING.search(text, self._paragraph, end),
            "in an example": _EXAMPLE.search(text, self._paragraph, end),
            "after an example": _EXAMPLE.search(earlier),
            "after a listing": _AFTER_LISTING.search(earlier[-100:]),
            "under a label": not self._before.strip() and _LABEL.search(earlier),
            "after a colon": (self._before.strip() or earlier.rstrip()).endswith(":"),
            "after a number": any(map(str.isdigit, self._before[-200:])),
            "in lower case": text[start].islower(),
            f"opens with {self.kind(0)}": True,
        }
        return {name for name, held in holds.items() if held}

    def word_features(self, tokens: Sequence[int]) -> Iterator[str]:
        """How many these tokens are, how many are rare words, and how many are taken as known."""
        yield f"{min(len(tokens) // 5, 8) * 5} tokens or more"
        ranks = lexicon().find(self.lemmas_of(tokens, "NOUN", "PROPN", "VERB", "ADJ"))
        rare = int(((ranks == UNKNOWN) | (ranks > RARE)).sum())
        yield from (f"{count + 1} rare words" for count in range(min(rare, 6)))
        unexplained = sum(map(self.is_anaphor, tokens))
        yield from (f"{count + 1} definite nouns" for count in range(min(unexplained, 3)))

    def phrase_features(self, role: str, head: int) -> Iterator[str]:
        """The shape of a noun phrase, and whether a heading or the paragraph has named it."""
        token = self.tokens[head]
        determiner = " ".join(self.lemmas_under(head, "det")[:1]) or "no determiner"
        relations = {self.tokens[at].deprel for at in self.children[head]} - {"det", "punct"}
        narrowed = not relations.isdisjoint(("nmod", "acl", "acl:relcl", "compound", "amod"))
        yield f"{role}: {determiner}, {token.xpos}"
        yield f"{role}: {determiner}, {'narrowed' if narrowed else 'alone'}"
        yield f"{role}: {self.kind(head)}"
        yield from (f"{role} with {relation}" for relation in relations)
        if self.lemmas[head] in self._outline.over(token.start)[1]:
            yield f"{role} in a heading"
            yield f"{role}: {determiner}, in a heading"
        if self.lemmas[head] in GENERIC_NOUNS:
            yield f"generic {role}"
        if relations.isdisjoint(("nmod", "acl", "acl:relcl", "compound")):
            yield f"{role} {int(nearest(self.lemmas[head], GENERIC_NOUNS) * 5)} fifths generic"
        modifiers = self.under(head, "amod", "compound")
        if token.xpos in ("NN", "NNP") and not self.under(head, "det") and self._is_countable(head):
            yield f"{role}: bare count noun"  # "Filename is the name of…" is about a parameter
        name = self.text[self.tokens[min([*modifiers, head])].start : token.end].lower()
        repeats = min(self._nearby.count(name.removesuffix("s")) - 1, 4) // 2
        yield f"{role}: {'phrase' if modifiers else 'word'} repeated {repeats}"
        if self.lemmas[head] in self._before:
            yield f"{role}: {determiner}, mentioned"

    def is_anaphor(self, noun: int) -> bool:
        """Whether "the" stands before a common noun, and nothing says which one is meant."""
        if self.tokens[noun].upos != "NOUN" or "the" not in self.lemmas_under(noun, "det"):
            return False
        named = any(self.tokens[at].upos == "PROPN" for at in self.children[noun])
        narrowed = self.under(noun, "nmod", "acl", "acl:relcl", "appos")
        known = self.lemmas[noun] in UNIQUE or self.lemmas[noun] in self.lemmas[:noun]
        return not (named or narrowed or known)

    def judges(self, tokens: Sequence[int]) -> bool:
        """Whether one of these tokens is an adjective that praises or ranks, as "pivotal" does."""
        return any(nearest(word, EVALUATIONS) > JUDGING for word in self.lemmas_of(tokens, "ADJ"))

    def lemmas_of(self, tokens: Sequence[int], *parts: str) -> list[str]:
        """The lemmas of those tokens that are of these parts of speech."""
        return [self.lemmas[at] for at in tokens if self.tokens[at].upos in parts]

    def _is_countable(self, noun: int) -> bool:
        singular, plural = lexicon().find([self.lemmas[noun], f"{self.lemmas[noun]}s"]).tolist()
        return bool(UNKNOWN < plural < COUNTABLE * singular)

    def kind(self, at: int) -> str:
        """A function word itself, and the class of any other."""
        token, word = self.tokens[at], self.words[at]
        if token.upos in _FUNCTION_WORDS:
            return f"'{word}'"
        if len(word) < 3 and word[0].isalpha() and not word[1:].isalpha():
            return "a symbol"
        return "code" if _IDENTIFIER.search(self.text[token.start : token.end]) else token.xpos
