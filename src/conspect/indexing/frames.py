"""Sentence analyses of many documents: computed by the workers, and kept if there is a library."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence

from conspect.indexing.stages import BATCH_CHARACTERS, Stage, stage_results
from conspect.indexing.workers import Workers, batched
from conspect.language.analysis import VERSION, analyze_many, pack, unpack
from conspect.records import Analysis, Document
from conspect.store.snapshot import Snapshot


def _packed_analyses(documents: list[Document]) -> list[bytes]:
    return [pack(analysis) for analysis in analyze_many(documents)]


FRAMES = Stage("frames", VERSION, _packed_analyses, threaded=True)


def analyses(
    snapshot: Snapshot, workers: Workers, ids: Sequence[str] | None = None
) -> Iterator[tuple[Document, Analysis]]:
    """The given documents of a library, or all. Each is analysed once, on first need."""
    for document, blob in stage_results(snapshot, FRAMES, workers, ids):
        yield document, unpack(document.id, blob)


def analyze_all(
    documents: Iterable[Document], workers: Workers
) -> Iterator[tuple[Document, Analysis]]:
    """Each document with its analysis, in the order given. Nothing is kept."""
    batches = batched(documents, lambda document: len(document.text), BATCH_CHARACTERS)
    for batch, blobs in workers.map_paired(FRAMES.task, batches, FRAMES.name, threaded=True):
        for document, blob in zip(batch, blobs, strict=True):
            yield document, unpack(document.id, blob)
