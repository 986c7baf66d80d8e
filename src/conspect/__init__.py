"""Read a folder of documents once; then search, sort and mine it on your own machine."""

from conspect.answering.results import Hit, SearchResult
from conspect.api.analysis import analyze, analyze_text
from conspect.api.categorizing import categorize, learn_categories
from conspect.api.clustering import cluster, duplicates, place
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
from conspect.sorting.results import Categorized, Cluster, Duplicates, Placed

__all__ = [
    "Analyzed",
    "Categorized",
    "Cluster",
    "ConspectError",
    "Document",
    "Duplicates",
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
    "Placed",
    "SearchResult",
    "Skipped",
    "Status",
    "analyze",
    "analyze_text",
    "categorize",
    "cluster",
    "duplicates",
    "learn_categories",
    "place",
    "sentence_graph",
    "to_conllu",
]
