"""Writing a file so that a failure leaves the old one whole."""

from __future__ import annotations

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from conspect.errors import InputError
from conspect.output.provenance import FOLDER_MARK
from conspect.records import Source

DRAFT = ".draft-"


@contextmanager
def replacing(path: Source, *, parents: bool = True) -> Iterator[Path]:
    """Yield a draft path with the same suffix, which takes `path`'s place once it is on disk.

    Its folder is made if need be, and with `parents`, the folders above that one.
    """
    target = Path(path)
    draft = target.with_name(f"{DRAFT}{secrets.token_hex(6)}{target.suffix}")
    with _writing(target):
        target.parent.mkdir(parents=parents, exist_ok=True)
        try:
            yield draft
            with draft.open("rb+") as written:
                os.fsync(written.fileno())
            with suppress(OSError):  # there is no earlier file, or the disk keeps no modes
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def filling(folder: Source) -> Iterator[None]:
    """Mark a folder as an export. A failed one is taken back, or a retry would be refused."""
    root = Path(folder)
    with _writing(root):
        earlier = set(root.iterdir()) if root.exists() else None
        try:
            root.mkdir(parents=True, exist_ok=True)
            (root / FOLDER_MARK).write_text("Without this file, `index` reads this folder.\n")
            yield
        except BaseException:
            for path in [root] if earlier is None else set(root.iterdir()) - earlier:
                shutil.rmtree(path) if path.is_dir() else path.unlink(missing_ok=True)
            raise


@contextmanager
def _writing(target: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(
            f"cannot write {target}: {error.strerror or error}. "
            "Check the folder and its free space."
        ) from error


def write_text(path: Source, text: str) -> None:
    """Write UTF-8 text in one step."""
    with replacing(path) as draft:
        draft.write_text(text, encoding="utf-8")


class Saveable:
    """A result that writes itself to files, once any guard that it was given has let them pass."""

    __slots__ = ("_guard",)  # and no field, so that the result prints and compares as it did

    def _check(self, paths: Iterable[Source]) -> None:
        if guard := getattr(self, "_guard", None):
            guard(paths)


Result = TypeVar("Result", bound=Saveable)


def guarded(result: Result, guard: Callable[[Iterable[Source]], None]) -> Result:
    """The result, which from now on shows the guard the files that it is about to write."""
    object.__setattr__(result, "_guard", guard)  # results are frozen
    return result


def check_folder(folder: Source | None) -> None:
    """Refuse a folder whose files an export could overwrite or be mixed up with."""
    if folder is None or not (path := Path(folder)).exists():
        return
    if not path.is_dir() or any(each.name != FOLDER_MARK for each in path.iterdir()):
        raise InputError(f"{folder} exists and is not an empty folder. Name a new one.")
