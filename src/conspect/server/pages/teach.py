"""Teach: mark or correct documents, learn from them, review the dictionary, and check the table."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from fastapi import APIRouter, Response

from conspect.extraction.results import Annotation, Cell, Event, Extracted, Status
from conspect.library import Library
from conspect.output.tables import Row, as_row
from conspect.server.context import Editor
from conspect.server.pages.read import part_at
from conspect.server.prose import Mark, Prose
from conspect.server.rendering import HUES, paged, render
from conspect.server.routes.shapes import Offset

router = APIRouter(prefix="/teach")

_ROWS, _ENTRIES, _DOCUMENTS = 20, 25, 10
_FINDINGS = 12  # shown for one document; its own page and the table have all


class _EventRow(NamedTuple):
    """An event as a row of the table, with its own cells and those of its document's others."""

    document: str
    event: Event
    own: list[Row]
    others: list[Row]


@router.get("")
def choose(context: Editor, find: str = "", page: int = 1) -> Response:
    """The way into the loop, the documents to annotate, and what can be learned by now."""
    library = context.library
    annotations = library.annotations()
    marked = Counter(annotation.document for annotation in annotations)
    documents = sorted(library.list_documents(find), key=lambda d: -marked[d.id])
    return render(
        context.request,
        "teach/choose.html",
        documents=paged(documents, page, _ROWS),
        find=find,
        marked=marked,
        kinds=Counter(annotation.kind for annotation in annotations),
        models=library.models(),
        learned=library.last_learned(),
    )


@router.get("/annotate")
def annotate(
    context: Editor, document: str, start: Offset = 0, using: str = "", rejected: str = ""
) -> Response:
    """A document in which to select text. With `using`, that model's findings are shown too.

    The dictionary's are proposals, unless the document is accepted. `rejected` lists their offsets.
    """
    library, shown = context.library, context.library.show(document)
    everywhere, accepted = library.annotations(), library.is_accepted(shown.id)
    own = [annotation for annotation in everywhere if annotation.document == shown.id]
    job, found, proposing = None, None, using == "dictionary"
    if using and not (proposing and accepted):
        key = shown.id, using, library.findings_revision(using)
        job, found = context.page_job("Extracting", key, lambda it: _found(it, using, [shown.id]))
    cells = [Cell(a.label, a.text, a.start, a.event) for a in own if a.kind == "role"]
    proposals = _proposals(found[0], cells, rejected.split()) if found and proposing else []
    hues = _hues([*(each.label for each in everywhere), *(cell.role for cell in proposals)])
    marks = [mark for each in own for mark in _marks(each, hues[each.label])]
    marks += [Mark(*_span(cell), f"found {hues[cell.role]}", f"{cell.role}?") for cell in proposals]
    marks += _finding_marks(found[0]) if found and not proposing else []
    part = part_at(shown, [passage.start for passage in library.passages(shown.id)], start)
    text = shown.text[part.start : part.end]
    return render(
        context.request,
        "teach/annotate.html",
        document=shown,
        prose=Prose(shown.id, text, part.start, marks, shown.headings, addressed=True),
        titled=bool(shown.title) and shown.title in text[: len(shown.title) + 10],
        part=part,
        annotations=own,
        proposals=proposals,
        cells=[as_row(cell) for cell in (*cells, *proposals)],
        accepted=accepted,
        rejected=rejected,
        hues=hues,
        roles=sorted(
            {a.label for a in everywhere if a.kind == "role"} | {c.role for c in proposals}
        ),
        models=library.models(),
        learned=library.last_learned(),
        using=using,
        job=job,
    )


@router.get("/dictionary")
def dictionary(context: Editor, status: Status | Literal[""] = "", page: int = 1) -> Response:
    """How learning went, and the proposed entries, to keep, drop or rename."""
    library = context.library
    entries = library.dictionary_entries() if "dictionary" in library.models() else []
    return render(
        context.request,
        "teach/dictionary.html",
        learned=library.last_learned(),
        entries=paged([e for e in entries if status in ("", e.status)], page, _ENTRIES),
        counts=Counter(entry.status for entry in entries),
        status=status,
    )


@router.get("/extractions")
def extractions(context: Editor, using: str = "", page: int = 1) -> Response:
    """What a model finds throughout the library. The dictionary's events come doubtful first."""
    library, models = context.library, context.library.models()
    name = using or models[0]
    key = name, library.findings_revision(name)
    job, found = context.page_job("Extracting", key, lambda it: _found(it, name))
    results = [each for each in found or () if each.extractions or each.relations]
    labels = Counter(e.role for result in results for e in result.extractions)
    labels.update(relation.label for result in results for relation in result.relations)
    events = sorted(_event_rows(results), key=lambda row: row.event.confidence)
    return render(
        context.request,
        "teach/events.html" if name == "dictionary" else "teach/findings.html",
        job=job,
        results=paged(results, page, _DOCUMENTS),
        events=paged(events, page, _ROWS),
        roles=list(dict.fromkeys([*library.model_roles(name), *labels])) if results else [],
        labels=labels,
        hues=_hues(labels),
        titles={each.id: each.title for each in library.list_documents()},
        models=models,
        learned=library.last_learned(name),
        using=name,
        most=_FINDINGS,
    )


@router.get("/kinds")
def kinds(context: Editor) -> Response:
    """The corrections of passages' kinds, and the cue words."""
    return render(context.request, "teach/kinds.html", lessons=context.library.lessons())


def _found(library: Library, model: str, ids: list[str] | None = None) -> list[Extracted]:
    return library.extract(using=model, documents=ids, keep=False)


def _cells(result: Extracted) -> list[Cell]:
    events = enumerate(result.events, 1)
    return [Cell(f.role, f.text, f.start, number) for number, e in events for f in e.fillers]


def _event_rows(results: Iterable[Extracted]) -> Iterable[_EventRow]:
    for result in results:
        cells = _cells(result)
        for number, event in enumerate(result.events, 1):
            own = [as_row(cell) for cell in cells if cell.event == number]
            others = [as_row(cell) for cell in cells if cell.event != number]
            yield _EventRow(result.document, event, own, others)


def _proposals(result: Extracted, marked: Sequence[Cell], rejected: Sequence[str]) -> list[Cell]:
    """The fillers that a person has neither rejected nor marked over."""
    taken = [_span(cell) for cell in marked]
    return [
        cell
        for cell in _cells(result)
        if str(cell.start) not in rejected
        if not any(start < _span(cell)[1] and cell.start < end for start, end in taken)
    ]


def _span(cell: Cell) -> tuple[int, int]:
    return cell.start, cell.start + len(cell.text)


def _hues(labels: Iterable[str]) -> dict[str, str]:
    return {label: f"hue-{place % HUES}" for place, label in enumerate(sorted(set(labels)))}


def _marks(annotation: Annotation, hue: str) -> list[Mark]:
    style, label = f"span {hue}", annotation.label
    if annotation.tail is None:
        return [Mark(annotation.start, annotation.end, style, label)]
    head = Mark(annotation.start, annotation.end, style, f"{label} →")
    return [head, Mark(*annotation.tail, style, f"→ {label}")]


def _finding_marks(result: Extracted) -> list[Mark]:
    marks = [Mark(e.start, e.end, "found", e.role) for e in result.extractions]
    marks += [Mark(*r.head, "found", f"{r.label} →") for r in result.relations]
    return marks + [Mark(*r.tail, "found", f"→ {r.label}") for r in result.relations]
