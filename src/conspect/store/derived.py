"""The folder of derived arrays. Each file is named for the commit that it reflects.

A base segment holds the library as it once stood, and one small delta holds what has been added
since. Whoever first needs a file builds it, so deleting the folder loses nothing. Where
the folder cannot be written, the arrays stay in memory.
"""

from __future__ import annotations

import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from hashlib import sha256
from pathlib import Path

import numpy as np

from conspect.errors import InputError, LibraryError
from conspect.language import languages
from conspect.output.files import DRAFT
from conspect.store.arrays import Arrays, Parts, read_arrays, write_arrays
from conspect.store.catalogue import Catalogue, Commit
from conspect.store.connection import is_writable
from conspect.store.inversion import Inversion
from conspect.store.vectors import vector_parts

FOLDER = "derived"
LAYOUT = 3  # raise it whenever a segment's arrays change
DELTA_SHARE = 0.02  # of the base; each change rebuilds the delta, and a larger one, the base
SMALL_DELTA = 1000  # passages that are always cheaper to keep apart than to merge
ABANDONED_SECONDS = 3600  # a draft untouched for this long was left by a killed process


class Derived:
    """The derived files of the commit at which a catalogue is frozen."""

    def __init__(self, catalogue: Catalogue) -> None:
        self._catalogue = catalogue
        self._folder = catalogue.folder / FOLDER
        self.commit = self._base_commit = catalogue.latest()

    def segments(self) -> tuple[list[Arrays], list[int]]:
        """The base and any delta, and the keys of the base's documents that are removed since."""
        base, arrays, removed = self._base()
        self._base_commit, parts = base, [arrays]
        if self.commit.next_key > base.next_key:
            parts.append(self._segment(f"delta{base.generation}", base.next_key))
        return parts, removed

    def with_vectors(self, segment: Arrays, model: str) -> Arrays:
        """A segment's arrays and its embeddings. Those that are not made yet are zeros."""
        keys, base = segment["keys"], self._base_commit
        is_base = keys[0] < base.next_key
        commit, part = (base, "base") if is_base else (self.commit, f"delta{base.generation}")
        name = f"vectors{sha256(model.encode()).hexdigest()[:12]}-{part}"
        if keys[-1] >= self._catalogue.embedded_key:
            commit, name = self.commit, self._for_this_step(name)
        parts = partial(vector_parts, self._catalogue, keys, self._scratch())
        with writing_in(self._folder):
            kept = read_arrays(self._path(commit, name)) or self._keep(name, parts(), commit)
            return segment | (kept or _in_memory(parts()))

    def cached(self, name: str, build: Callable[[], Arrays]) -> Arrays:
        """The arrays kept under this name for this commit, built if need be."""
        if (arrays := read_arrays(self._path(self.commit, name))) is not None:
            return arrays
        built = build()
        return self._keep(name, ((key, [array]) for key, array in built.items())) or built

    def by_segment(self, name: str, build: Callable[[range], Arrays]) -> list[Arrays]:
        """Arrays of the base's keys, which are kept as long as it is, and those of later keys."""
        base, name = self._base_commit, f"{name}-base"
        if (arrays := read_arrays(self._path(base, name))) is None:
            arrays = build(range(base.next_key))
            self._keep(name, ((key, [array]) for key, array in arrays.items()), base)
        return [arrays, build(range(base.next_key, self.commit.next_key))]

    def keep_base(self, inversion: Inversion) -> None:
        """Keep a segment that has read the whole library as this commit's base."""
        self._keep("base", inversion.parts())

    def _base(self) -> tuple[Commit, Arrays, list[int]]:
        for base, arrays in self._bases()[:1]:
            removed = self._catalogue.removed_since(base.generation)
            changes = self.commit.next_key - base.next_key + len(removed)
            if changes <= max(SMALL_DELTA, DELTA_SHARE * len(arrays["keys"])):
                return base, arrays, removed
        return self.commit, self._segment("base", 0), []

    def _for_this_step(self, name: str) -> str:
        """The name of arrays that the embedding's next step outdates. Earlier ones are deleted."""
        steps = self._catalogue.embedded_steps()
        for earlier in range(steps):
            with suppress(OSError):
                self._path(self.commit, f"{name}-step{earlier}").unlink()
        return f"{name}-step{steps}"

    def _segment(self, name: str, first_key: int) -> Arrays:
        if (arrays := read_arrays(self._path(self.commit, name))) is not None:
            return arrays
        with writing_in(self._folder), closing(Inversion(self._scratch())) as inversion:
            inversion.read(self._catalogue, first_key, lambda key: key < self.commit.next_key)
            return self._keep(name, inversion.parts()) or _in_memory(inversion.parts())

    def _scratch(self) -> Path:
        """Where a large segment's counts wait. The system's folder may be in memory, so is last."""
        folder = self._catalogue.folder
        return folder if is_writable(folder) else Path(tempfile.gettempdir())

    def _keep(
        self, name: str, parts: Iterable[Parts], commit: Commit | None = None
    ) -> Arrays | None:
        """Write arrays and map them. None if that fails, or a newer commit's sweep takes them."""
        path = self._path(commit or self.commit, name)
        try:
            write_arrays(path, parts)
        except InputError:
            return None
        self._sweep(bases=name == "base")
        return read_arrays(path)

    def _bases(self) -> list[tuple[Commit, Arrays]]:
        """The whole bases of this library's history, newest first."""
        found = []
        for generation in sorted(map(_generation, self._folder.glob("*-base")), reverse=True):
            commit = self._catalogue.commit_at(generation)
            if commit and (arrays := read_arrays(self._path(commit, "base"))):
                found.append((commit, arrays))
        return found

    def _path(self, commit: Commit, name: str) -> Path:
        return (
            self._folder / f"{commit.generation}-{commit.token}-{LAYOUT}.{languages.VERSION}-{name}"
        )

    def _sweep(self, *, bases: bool) -> None:
        """Delete what earlier commits left. Readers keep the files that they have mapped."""
        for path in self._folder.iterdir():
            with suppress(OSError):
                if path.name.startswith(DRAFT):
                    stale = time.time() - path.stat().st_mtime > ABANDONED_SECONDS
                else:
                    kept = path.name.endswith("-base") and not bases
                    stale = _generation(path) < self.commit.generation and not kept
                if stale:
                    path.unlink()


@contextmanager
def writing_in(folder: Path) -> Iterator[None]:
    """Put a failure to write derived arrays into the user's words."""
    try:
        yield
    except OSError as error:
        raise LibraryError(
            f"cannot write in {folder}: {error.strerror}. Check the disk's space."
        ) from error


def _in_memory(parts: Iterable[Parts]) -> Arrays:
    return {name: np.concatenate(list(runs)) for name, runs in parts}


def _generation(path: Path) -> int:
    number = path.name.partition("-")[0]
    return int(number) if number.isdecimal() else -1
