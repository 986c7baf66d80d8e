"""Read a folder of documents once; then search, sort and mine it on your own machine."""

from conspect.answering.results import Hit, SearchResult
from conspect.api.analysis import analyze, analyze_text
from conspect.api.categorizing import categorize, learn_categories
from conspect.api.clustering import cluster, duplicates, place
from conspect.api.concepts import sentence_graph
from conspect.api.extraction import extract
from conspect.api.learning import (
    dictionary_entries,
    evaluate_model,
    learn_dictionary,
    learn_entities,
    learn_relations,
    learning_curve,
    review,
)
from conspect.errors import (
    ConspectError,
    InputError,
    LibraryError,
    LimitError,
    ModelError,
    NotFoundError,
)
from conspect.extraction.results import (
    Annotation,
    Decision,
    Entry,
    Extracted,
    Extraction,
    Learned,
    Relation,
)
from conspect.indexing.results import Health, IndexReport, Status
from conspect.language.conllu import to_conllu
from conspect.language.results import Analyzed
from conspect.library import Library
from conspect.records import Document, Passage, Skipped
from conspect.sorting.results import Categorized, Cluster, Duplicates, Placed

__all__ = [
    "Analyzed",
    "Annotation",
    "Categorized",
    "Cluster",
    "ConspectError",
    "Decision",
    "Document",
    "Duplicates",
    "Entry",
    "Extracted",
    "Extraction",
    "Health",
    "Hit",
    "IndexReport",
    "InputError",
    "Learned",
    "Library",
    "LibraryError",
    "LimitError",
    "ModelError",
    "NotFoundError",
    "Passage",
    "Placed",
    "Relation",
    "SearchResult",
    "Skipped",
    "Status",
    "analyze",
    "analyze_text",
    "categorize",
    "cluster",
    "dictionary_entries",
    "duplicates",
    "evaluate_model",
    "extract",
    "learn_categories",
    "learn_dictionary",
    "learn_entities",
    "learn_relations",
    "learning_curve",
    "place",
    "review",
    "sentence_graph",
    "to_conllu",
]
