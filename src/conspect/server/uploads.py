"""Files that editors send. They are kept in a folder of the library, which is then indexed."""

from __future__ import annotations

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from fastapi import HTTPException, UploadFile

from conspect.api.base import HIDDEN
from conspect.errors import InputError, NotFoundError
from conspect.library import Library
from conspect.output.files import replacing
from conspect.reading.folders import LIBRARY_FILE, is_clutter

UPLOADS = "uploads"  # the folder, and so the start of every uploaded file's id
_MOST_DEPTH = 12
_MOST_NAME_BYTES = 200  # file systems allow 255, and a draft's name is longer than the file's


def places(root: Path, files: Sequence[UploadFile], folder: str = "") -> dict[Path, UploadFile]:
    """Where below `root` each file belongs. Hidden files and by-products are passed over."""
    found: dict[Path, UploadFile] = {}
    for file in files:
        parts = _parts(f"{folder}/{file.filename or ''}" if file.filename else "")
        if (
            not any(map(is_clutter, parts))
            and found.setdefault(root.joinpath(*parts), file) != file
        ):
            raise InputError(f"two files are named {file.filename!r}. Rename one.")
    if not found:
        raise InputError("every file's name begins with a dot or a tilde. Rename them.")
    return found


def save(placed: dict[Path, UploadFile]) -> None:
    """Write each file, whole or not at all."""
    for path, file in placed.items():
        if path.is_dir() or any(folder.is_file() for folder in path.parents):
            raise InputError(f"{file.filename!r} would be both a file and a folder. Rename it.")
        path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(path) as draft, draft.open("wb") as out:
            shutil.copyfileobj(file.file, out)


def receive(
    library: Library, files: Sequence[UploadFile], folder: str, *, hidden: bool, replace: bool
) -> None:
    """Keep uploads for indexing. Hidden ones are hidden first, so no learner ever sees them."""
    placed = places(library.path / UPLOADS, files, folder)
    names = {path: path.relative_to(library.path).as_posix() for path in placed}
    if not replace and (taken := [name for path, name in names.items() if path.exists()]):
        others = f" and {len(taken) - 1} more are" if len(taken) > 1 else " is"
        raise HTTPException(409, f"{taken[0]}{others} already here. Replace, or rename yours.")
    with library.entries.transaction():
        for name in names.values() if hidden else ():
            library.entries.put(HIDDEN, name, True)
    save(placed)


def remove(library: Library, ids: Sequence[str]) -> list[str]:
    """Drop documents, and the uploads that held nothing else, or the next upload restores them."""
    before = library.snapshot()
    files = {before.original(id): before.catalogue.holder(id) for id in ids}
    removed = library.remove(ids)
    catalogue, root = library.snapshot().catalogue, (library.path / UPLOADS).resolve()
    for path, holder in files.items():
        if path and holder and path.is_relative_to(root) and not catalogue.count_in(holder.file):
            path.unlink(missing_ok=True)
    return removed


def uploaded(library: Library, name: str) -> Path | None:
    """The uploaded file that the library knows by this name."""
    path = library.snapshot().catalogue.path_of(name)
    return path if path and path.is_relative_to((library.path / UPLOADS).resolve()) else None


def discard(library: Library, name: str) -> None:
    """Delete an uploaded file, readable or not, with its documents."""
    if (path := uploaded(library, name)) is None:
        raise NotFoundError(f"no upload is named {name!r}. Give its whole name, from uploads/ on.")
    if ids := library.snapshot().catalogue.ids_in(name):
        library.remove(ids)
    path.unlink(missing_ok=True)
    with suppress(InputError):  # nothing readable is left
        library.index(library.path / UPLOADS)


def _parts(name: str) -> list[str]:
    parts = [part.strip() for part in name.replace("\\", "/").split("/") if part.strip()]
    plain = all(
        part not in (".", "..", LIBRARY_FILE)
        and not any(mark < " " or (mark == ":" and len(part) == 2) for mark in part)
        and len(part.encode()) <= _MOST_NAME_BYTES
        for part in parts
    )
    if not (plain and 0 < len(parts) <= _MOST_DEPTH):
        raise InputError(f"{name.strip('/')!r} cannot name a file. Use a short, plain name.")
    return parts
