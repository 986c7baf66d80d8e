"""Which documents does a client mean? Only ever the library's own, and never a path on disk."""

from __future__ import annotations

from collections.abc import Iterable

from conspect.errors import NotFoundError
from conspect.indexing.results import Listed
from conspect.library import Library


def known_id(library: Library, id: str) -> str:
    """An exact id. The library's verbs also take paths on disk, which a client may never name."""
    if id not in library.snapshot():
        raise NotFoundError(f"the library has no document {id!r}. Check its id.")
    return id


def known_ids(library: Library, names: Iterable[str]) -> list[str]:
    """The documents that have these ids, or lie in these folders of the library."""
    snapshot, ids = library.snapshot(), set[str]()
    for name in names:
        ids |= snapshot.catalogue.ids_under([name]) - snapshot.hidden or {known_id(library, name)}
    return sorted(ids)


def matching(documents: list[Listed], words: str) -> list[Listed]:
    """The documents whose ids and titles hold all of these words."""
    wanted = words.casefold().split()
    return [d for d in documents if all(w in f"{d.id} {d.title}".casefold() for w in wanted)]
