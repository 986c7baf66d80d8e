"""Findings as one self-contained HTML page, with each span highlighted in its document."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from pathlib import Path
from typing import TypeVar

from conspect.extraction.results import Extracted
from conspect.records import Document

Label = TypeVar("Label")

HUES = (48, 205, 130, 340, 270, 20, 175, 85, 305, 235)


def pieces(text: str, spans: Iterable[tuple[int, int, Label]]) -> list[tuple[str, list[Label]]]:
    """The text cut wherever a span begins or ends, with the labels of the spans over each piece."""
    waiting = sorted(spans, key=lambda span: span[:2], reverse=True)
    cuts = sorted({0, len(text), *(edge for span in waiting for edge in span[:2])})
    over: list[tuple[int, int, Label]] = []
    found = []
    for start, end in pairwise(cuts):
        while waiting and waiting[-1][0] == start:
            over.append(waiting.pop())
        over = [span for span in over if span[1] > start]
        found.append((text[start:end], [label for *_, label in over]))
    return found


def page(results: Sequence[tuple[Document, Extracted]]) -> str:
    """The page. It runs no script and loads nothing."""
    from jinja2 import Environment

    counts = Counter(e.role for _, result in results for e in result.extractions)
    counts.update(relation.label for _, result in results for relation in result.relations)
    hues = {label: HUES[at % len(HUES)] for at, label in enumerate(sorted(counts))}
    template = Environment(autoescape=True, trim_blocks=True, lstrip_blocks=True).from_string(
        Path(__file__).with_suffix(".html").read_text(encoding="utf-8")
    )
    return template.render(
        counts=sorted(counts.items()),
        hues=hues,
        found=[
            (document, result, pieces(document.text, _spans(result)))
            for document, result in results
            if result.extractions or result.relations
        ],
        empty=[d.id for d, result in results if not (result.extractions or result.relations)],
    )


def _spans(result: Extracted) -> list[tuple[int, int, str]]:
    spans = [(e.start, e.end, e.role) for e in result.extractions]
    return spans + [(*end, r.label) for r in result.relations for end in (r.head, r.tail)]
