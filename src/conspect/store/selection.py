"""Which documents does a user mean by an id, the end of an id, a folder or a path on disk?"""

from __future__ import annotations

import os
from collections.abc import Iterable
from fnmatch import fnmatchcase
from pathlib import Path

from conspect.errors import InputError, NotFoundError
from conspect.records import Source
from conspect.store.snapshot import Snapshot


def select(snapshot: Snapshot, names: Iterable[Source]) -> list[str]:
    """The sorted ids of the documents that these names mean. Each name must mean some."""
    chosen: set[str] = set()
    for name in (os.fspath(name) for name in names):
        found = [name] if name in snapshot else _on_disk(snapshot, name) or _by_id(snapshot, name)
        if not found:
            raise NotFoundError(
                f"the library has no document or folder {name!r}. See `conspect status --list`."
            )
        chosen.update(found)
    return sorted(chosen)


def select_one(snapshot: Snapshot, name: Source) -> str:
    """The id of the one document that this name means."""
    found = select(snapshot, [name])
    if len(found) > 1:
        raise InputError(
            f"{os.fspath(name)!r} means {len(found)} documents, such as {found[0]!r} and "
            f"{found[1]!r}. Name one."
        )
    return found[0]


def standing_names(snapshot: Snapshot, names: Iterable[Source]) -> list[str]:
    """Names that will go on meaning these documents: a folder stands for its later files too."""
    standing: list[str] = []
    for name in names:
        ids = select(snapshot, [name])
        files = [holder.file for id in ids if (holder := snapshot.catalogue.holder(id))]
        before, last, _ = f"/{files[0]}/".partition(f"/{Path(name).name}/")
        folder = (before + last).strip("/")
        standing += [folder] if snapshot.catalogue.ids_under([folder]) == set(ids) else ids
    return standing


def within(id: str, path: str) -> bool:
    """Whether a path, which may hold `*`, names a document or a folder on the way to it."""
    inner = f"/{path.strip('/')}/"
    return inner in f"/{id}/" or ("*" in path and fnmatchcase(f"/{id}/", f"*{inner}*"))


def _on_disk(snapshot: Snapshot, name: str) -> list[str]:
    if not name or "\0" in name:
        return []
    files = snapshot.catalogue.files(Path(name).resolve())
    ids = (id for file in files for id in snapshot.catalogue.ids_in(file.name))
    return [id for id in ids if id not in snapshot.hidden]


def _by_id(snapshot: Snapshot, name: str) -> list[str]:
    if not name.strip("/"):
        return []
    records = set(snapshot.catalogue.ids_in(name))  # of a table, named as `index` reports it
    return [id for id in snapshot.ids if id in records or within(id, name)]
