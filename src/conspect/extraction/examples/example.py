"""A document with what a person wants from it, whichever file or page that came from."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple
from unicodedata import normalize

from conspect.extraction.quantities import same_values
from conspect.extraction.results import NO_RELATION, Span
from conspect.indexing.stages import BATCH_CHARACTERS
from conspect.indexing.workers import batched
from conspect.language.sentences import split_sentences
from conspect.records import Document

_DIRECTED = re.compile(r"(.+?)\s*\(e([12]),\s*e[12]\)")


class LabelledSpan(NamedTuple):
    """A span that fills a role or names an entity."""

    label: str
    start: int
    end: int


class Filler(NamedTuple):
    """One wanted thing, by each of the strings that mention it."""

    role: str
    mentions: tuple[str, ...]


class Link(NamedTuple):
    """A relation between two spans. A label that ends with "(e2,e1)" reads from tail to head."""

    label: str
    head: Span
    tail: Span

    @property
    def related(self) -> bool:
        return self.label != NO_RELATION

    def plain(self) -> Link:
        """The same relation, with a label that reads from head to tail and has no suffix."""
        directed = _DIRECTED.fullmatch(self.label)
        if not directed:
            return self
        head, tail = (self.head, self.tail) if directed[2] == "1" else (self.tail, self.head)
        return Link(directed[1], head, tail)


@dataclass(frozen=True, slots=True)
class Example:
    """What is marked in one document. Whatever is not marked counts as unwanted.

    `asked` says that the example is about its links alone, and silent on its other pairs.
    """

    document: Document
    spans: tuple[LabelledSpan, ...] = ()
    fillers: tuple[Filler, ...] = ()
    links: tuple[Link, ...] = ()
    relevant: bool | None = None
    asked: bool = False

    def all_fillers(self) -> list[Filler]:
        """The wanted strings, and the marked spans as such."""
        text = self.document.text
        marked = {Filler(s.label, (text[s.start : s.end].lower(),)) for s in self.spans}
        return [*self.fillers, *sorted(marked)]

    def all_spans(self) -> list[LabelledSpan]:
        """The marked spans, and every occurrence of a wanted string as such."""
        found = (
            LabelledSpan(filler.role, *span)
            for filler in self.fillers
            for mention in filler.mentions
            for span in occurrences(mention, self.document.text)
        )
        return [*self.spans, *found]

    def only(self, roles: Collection[str]) -> Example:
        """The example without the spans and fillers of other roles, if any are named."""
        if not roles:
            return self
        wanted = {role.casefold() for role in roles}
        spans = tuple(span for span in self.spans if span.label.casefold() in wanted)
        fillers = tuple(filler for filler in self.fillers if filler.role.casefold() in wanted)
        return replace(self, spans=spans, fillers=fillers)

    def joined(self, other: Example) -> Example:
        """What this and another example of the same text mark between them."""
        return Example(
            self.document,
            tuple(sorted({*self.spans, *other.spans})),
            tuple(sorted({*self.fillers, *other.fillers})),
            tuple(sorted({*self.links, *other.links})),
            other.relevant if self.relevant is None else self.relevant or bool(other.relevant),
            self.asked and other.asked,
        )


def occurrences(wanted: str, text: str) -> list[Span]:
    """Where a string occurs as whole words, whatever its case, spacing and typography.

    A number or date that does not occur as written stands for any amount or date of its value,
    since a spreadsheet respells what is typed into it.
    """
    if not wanted.strip():
        return []
    spellings = dict.fromkeys((wanted, normalize("NFC", wanted), normalize("NFD", wanted)))
    escaped = "|".join(r"\s+".join(map(re.escape, each.split())) for each in spellings)
    pattern = r"(?<!\w)(?:" + re.sub("['’]", "['’]", escaped) + r")(?!\w)"
    written = [found.span() for found in re.finditer(pattern, text, re.IGNORECASE)]
    return written or same_values(wanted, text)


def in_one_sentence(text: str, spans: Sequence[Span]) -> bool:
    """Whether the spans all begin in the same sentence."""
    first, last = min(spans)[0], max(spans)[0]
    opening = max(text.rfind("\n\n", 0, first), 0)
    sentences = split_sentences(text[opening : max(spans)[1]])
    return not any(first < opening + start <= last for start, _ in sentences)


def label_key(label: str) -> str:
    """What labels share that differ only in case or typography."""
    return normalize("NFKC", label).casefold().rstrip(".")


def with_one_spelling(examples: Sequence[Example]) -> list[Example]:
    """Labels of the same `label_key` take the commonest spelling."""
    counts = Counter(str(item[0]) for e in examples for item in (*e.spans, *e.fillers, *e.links))
    usual = {
        label_key(label): label
        for label in sorted(counts, key=lambda label: (counts[label], label))
    }
    return [
        replace(
            example,
            spans=tuple(
                span._replace(label=usual[label_key(span.label)]) for span in example.spans
            ),
            fillers=tuple(f._replace(role=usual[label_key(f.role)]) for f in example.fillers),
            links=tuple(
                link._replace(label=usual[label_key(link.label)]) for link in example.links
            ),
        )
        for example in examples
    ]


def in_batches(
    examples: Iterable[Example], characters: int = BATCH_CHARACTERS
) -> Iterator[list[Example]]:
    """The examples in lists of a size that is worth sending to a worker."""
    return batched(examples, lambda example: len(example.document.text), characters)
