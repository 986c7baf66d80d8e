"""The one guard that every verb passes its output files through, before it does any work."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from conspect.api.base import LibraryBase
from conspect.errors import InputError
from conspect.output.provenance import is_output
from conspect.output.tables import SUFFIXES


def check_outputs(
    library: LibraryBase,
    outputs: Iterable[object],
    inputs: Iterable[object] = (),
    corrections: object = None,
) -> None:
    """Refuse to write over the library, a source of it or of this run, or unread corrections.

    `corrections` is a table whose corrections this run gives to the library. Whatever is not a
    path, such as None or a stream, is passed over.
    """
    read, taken = _existing(inputs), _existing([corrections])
    for path in _existing(outputs):
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file to write.")
        if any(_reads(source, path) for source in read):
            raise InputError(f"{path} is one of the files being read. Write to another.")
        if library.exists and _belongs_to(library, path):
            raise InputError(f"{path} is one of the library's files or sources. Write to another.")
        if not any(map(path.samefile, taken)) and _has_unread_corrections(library, path):
            raise InputError(
                f"{path} holds corrections that would be lost. "
                "Have `categorize` take them first, or write to another file."
            )


def _existing(names: Iterable[object]) -> list[Path]:
    paths = (Path(name) for name in names if isinstance(name, str | os.PathLike) and name != "")
    return [path for path in paths if os.path.exists(path)]  # noqa: PTH110 - it takes any name


def _reads(source: Path, path: Path) -> bool:
    inside = path.resolve().is_relative_to(source.resolve())
    return path.samefile(source) or (inside and not is_output(path))


def _belongs_to(library: LibraryBase, path: Path) -> bool:
    if path.parent.samefile(library.path) and ".sqlite" in path.name:
        return True
    files = library.snapshot().catalogue.files.below
    return bool(files(path.resolve()) or files(path.absolute()))


def _has_unread_corrections(library: LibraryBase, path: Path) -> bool:
    if path.suffix.lower() not in SUFFIXES:
        return False
    from conspect.sorting.categories.stored import SortingStore
    from conspect.sorting.categories.training_set import category_key, read_corrections

    try:
        typed = read_corrections(path)
    except InputError:  # it is no table with corrections in it
        return False
    store = SortingStore(library.entries, library.snapshot()) if library.exists else None
    kept, typed = (store.corrections(), store.by_own_ids(typed)) if store else ({}, typed)
    return any(category_key(kept.get(id, "")) != category_key(typed[id]) for id in typed)
