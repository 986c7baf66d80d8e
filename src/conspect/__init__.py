"""Read a folder of documents once; then search, sort and mine it on your own machine."""

from conspect.answering.results import Hit, SearchResult
from conspect.api.analysis import analyze, analyze_text
from conspect.api.concepts import sentence_graph
from conspect.errors import (
    ConspectError,
    InputError,
    LibraryError,
    LimitError,
    ModelError,
    NotFoundError,
)
from conspect.indexing.results import Health, IndexReport, Status
from conspect.language.conllu import to_conllu
from conspect.language.results import Analyzed
from conspect.library import Library
from conspect.records import Document, Passage, Skipped

__all__ = [
    "Analyzed",
    "ConspectError",
    "Document",
    "Health",
    "Hit",
    "IndexReport",
    "InputError",
    "Library",
    "LibraryError",
    "LimitError",
    "ModelError",
    "NotFoundError",
    "Passage",
    "SearchResult",
    "Skipped",
    "Status",
    "analyze",
    "analyze_text",
    "sentence_graph",
    "to_conllu",
]
