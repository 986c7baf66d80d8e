"""Running models over documents."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from conspect.concepts.findings import Finding, keep_findings
from conspect.errors import InputError
from conspect.extraction.dictionaries.events import DictionaryModel
from conspect.extraction.entities.tagger import EntityModel
from conspect.extraction.examples.example import Link
from conspect.extraction.examples.json_records import span_of
from conspect.extraction.models import ExtractionModel, load
from conspect.extraction.relations.kernel_ridge import RelationModel
from conspect.extraction.results import Event, Extracted, Extraction, Relation
from conspect.extraction.syntax import Tree, trees_of
from conspect.garbage import collecting_later
from conspect.indexing.frames import FRAMES
from conspect.indexing.stages import BATCH_CHARACTERS, stage_results
from conspect.indexing.workers import Workers, batched
from conspect.language.analysis import analyze_many, analyze_many_with_states, unpack
from conspect.language.lexicon import Floats
from conspect.language.network import LATEST
from conspect.records import Analysis, Document
from conspect.store.entries import Entries
from conspect.store.snapshot import Snapshot

DocumentFindings = tuple[Document, Extracted]
Analyses = Mapping[str, tuple[Analysis, Floats | None]]
"""A document's analysis, and any states, by the release of the sentence model that made them."""


def extract_all(
    documents: Iterable[Document], paths: Sequence[Path], workers: Workers
) -> Iterator[DocumentFindings]:
    """What the models find in each document, in the order given."""
    _checked(paths)
    batches = batched(documents, lambda document: len(document.text), BATCH_CHARACTERS)
    total = len(documents) if isinstance(documents, Sequence) else None
    task = partial(_extract_batch, [path.absolute() for path in paths])
    for batch, results in workers.map_paired(task, batches, "extracting", total, threaded=True):
        yield from zip(batch, results, strict=True)


def extract_from_library(
    snapshot: Snapshot, ids: Sequence[str], paths: Sequence[Path], workers: Workers
) -> Iterator[DocumentFindings]:
    """As `extract_all`, on the library's kept analyses unless a model needs states too."""
    models = dict(zip(paths, _checked(paths), strict=True))
    if any(map(_release, models.values())):
        yield from extract_all(snapshot.documents(ids), paths, workers)
        return
    for document, blob in stage_results(snapshot, FRAMES, workers, ids):
        yield document, _extracted(document, {LATEST: (unpack(document.id, blob), None)}, models)


def labels_of(paths: Sequence[Path]) -> list[str]:
    """The roles and entity types that the models can find."""
    models = [model for model in _checked(paths) if not isinstance(model, RelationModel)]
    return [label for model in models for label in model.labels]


def kept(
    found: Iterator[DocumentFindings], paths: Sequence[Path], entries: Entries
) -> Iterator[DocumentFindings]:
    """Pass the results on, and meanwhile keep each model's for `facts` and `graph`."""
    for batch in batched(found, lambda pair: len(pair[0].text), 20 * BATCH_CHARACTERS):
        for path in paths:
            labels = load(path).labels
            own = [(d, [f for f in _findings(r) if f.label in labels]) for d, r in batch]
            keep_findings(entries, path.stem, own)
        yield from batch


def _findings(result: Extracted) -> list[Finding]:
    links = [Link(r.label, r.head, r.tail).plain() for r in result.relations]
    return [
        *(Finding(found.role, (found.start, found.end)) for found in result.extractions),
        *(Finding(link.label, link.tail, link.head) for link in links if link.related),
    ]


def _checked(paths: Sequence[Path]) -> list[ExtractionModel]:
    """Load the models, so that a fault in one is reported before any document is read."""
    models = [load(path) for path in paths]
    for path, model in zip(paths, models, strict=True):
        if not model.labels:
            raise InputError(
                f"every entry of {path.name} is dropped or has no role. Review it, and keep some."
            )
    return models


@collecting_later()
def _extract_batch(paths: Sequence[Path], documents: list[Document]) -> list[Extracted]:
    models = {path: load(path) for path in paths}
    if not any(map(_release, models.values())):
        analyses = zip(documents, analyze_many(documents), strict=True)
        return [_extracted(d, {LATEST: (analysis, None)}, models) for d, analysis in analyses]
    releases = {_release(model) or LATEST for model in models.values()}
    read = {release: analyze_many_with_states(documents, release) for release in releases}
    return [
        _extracted(document, {release: own[at] for release, own in read.items()}, models)
        for at, document in enumerate(documents)
    ]


def _release(model: ExtractionModel) -> str | None:
    """The sentence model whose states it reads, if it reads any."""
    if isinstance(model, DictionaryModel):
        return model.evidence.release if model.evidence and model.evidence.linear else None
    return model.sources.release if isinstance(model, EntityModel) else None


def _extracted(
    document: Document, parsed: Analyses, models: Mapping[Path, ExtractionModel]
) -> Extracted:
    analysis, _ = next(iter(parsed.values()))
    if not analysis.sentences:
        return Extracted(document.id, english=analysis.english)
    trees = {release: trees_of(document, own) for release, (own, _) in parsed.items()}
    spans: list[Extraction] = []
    events: list[Event] = []
    for path, model in models.items():
        if isinstance(model, RelationModel):
            continue
        release = _release(model) or LATEST
        states = parsed[release][1]
        if isinstance(model, DictionaryModel):
            events += model.events(trees[release], states)
        elif states is not None:
            spans += model.find(trees[release], states, path.stem)
    # One name may fill its role in several events.
    spans += {(f.role, f.start, f.end): f for event in events[::-1] for f in event.fillers}.values()
    spans.sort(key=lambda span: (span.start, span.end, span.role))
    relating = [model for model in models.values() if isinstance(model, RelationModel)]
    names = None if len(relating) == len(models) else spans
    relations = [
        found for model in relating for found in _relations(model, document, trees[LATEST], names)
    ]
    return Extracted(document.id, tuple(spans), tuple(relations), events=tuple(events))


def _relations(
    model: RelationModel, document: Document, trees: list[Tree], names: list[Extraction] | None
) -> Iterable[Relation]:
    """A record with `head` and `tail` offsets asks about that pair alone."""
    asked = [document.metadata.get(end) for end in ("head", "tail")]
    if not all(isinstance(end, list | tuple | dict) for end in asked):
        return model.find(trees, names)
    try:
        return [model.answer(trees, *(span_of(end, document.text) for end in asked))]
    except InputError as error:
        raise InputError(f"the record {document.id} {error}") from None
