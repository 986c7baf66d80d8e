"""What `index` asks of its workers. Reading imports no numeric library, so workers start fast."""

from __future__ import annotations

from collections.abc import Sequence

from conspect.reading.passages import split_passages
from conspect.records import Document, context_of
from conspect.store.catalogue import Prepared, prepare


def cut(document: Document) -> Prepared:
    """Split a document into passages."""
    return prepare(document, split_passages(document))


def embedded_text(title: str, heading: str, text: str) -> str:
    """What the model reads of a passage."""
    return f"{context_of(title, heading)}\n{text}"


def embed_texts(model: str, texts: Sequence[str]) -> list[bytes]:
    """Each text's embedding in a byte a dimension. Only its direction is kept."""
    from conspect.language.embeddings import embedder

    vectors = embedder(model).embed(texts)
    scaled = vectors * (127 / abs(vectors).max(axis=1, keepdims=True))
    return [vector.tobytes() for vector in scaled.round().astype("int8")]
