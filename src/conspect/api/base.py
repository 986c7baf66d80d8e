"""What every verb of a library stands on: its folder, its workers, and a current snapshot."""

from __future__ import annotations

import copy
import logging
import os
import tempfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

from conspect.errors import ModelError
from conspect.indexing.workers import Workers
from conspect.records import Progress, Source
from conspect.store.catalogue import FILE
from conspect.store.connection import UnwritableError
from conspect.store.entries import Entries
from conspect.store.handles import Handles
from conspect.store.hiding import HIDDEN, Rules

if TYPE_CHECKING:
    from conspect.store.snapshot import Snapshot

Sources = Source | Iterable[Source]
Verbs = TypeVar("Verbs", bound="LibraryBase")
Result = TypeVar("Result")
Parameters = ParamSpec("Parameters")

DEFAULT_FOLDER = ".conspect"
ALMOST = 0.99  # the most that is reported of embeddings that are not yet in use


def locate(path: Source | None = None) -> Path:
    """The folder named, else `CONSPECT_LIBRARY`, else the nearest `.conspect`, else a new one."""
    if named := path or os.environ.get("CONSPECT_LIBRARY"):
        return Path(named).expanduser().absolute()
    nearby = [folder / DEFAULT_FOLDER for folder in (Path.cwd(), *Path.cwd().parents)]
    return next((folder for folder in nearby if folder.is_dir()), nearby[0])


def as_list(*groups: Sources) -> list[Source]:
    """Sources, each given alone or among several, as one list."""
    return [
        source
        for group in groups
        for source in ([group] if isinstance(group, str | os.PathLike) else group)
    ]


class LibraryBase:
    """A library's folder. Nothing is opened or created until a verb needs it."""

    def __init__(
        self,
        path: Source | None = None,
        *,
        jobs: int | None = None,
        scheduler: str | None = None,
        progress: Progress | None = None,
    ) -> None:
        self.path = locate(path)
        self.workers = Workers(jobs, scheduler, progress)
        self.for_learner = False
        self._remote, self._patient = False, True
        self._handles = Handles(self.path)

    @classmethod
    @contextmanager
    def temporary(cls, workers: Workers | None = None) -> Iterator[Self]:
        """A library in a scratch folder, which is deleted afterwards."""
        with tempfile.TemporaryDirectory() as scratch, cls(scratch) as library:
            library.workers = workers or library.workers
            yield library

    def view(
        self,
        *,
        learner: bool = False,
        remote: bool = False,
        progress: Progress | None = None,
        patient: bool = True,
    ) -> Self:
        """The same open library, as a learner sees it or with another progress listener.

        A learner's view lacks the hidden documents, in every statistic too. Neither it nor a
        remote view takes a document's name for a path on disk. An impatient view answers from the
        commit before while another thread is opening the newest.
        """
        view = copy.copy(self)
        view.for_learner, view._remote = learner or self.for_learner, remote or self._remote
        view.workers = Workers(self.workers.jobs, self.workers.scheduler, progress)
        view._patient = patient
        return view

    @property
    def exists(self) -> bool:
        """Whether the folder holds a library."""
        return (self.path / FILE).exists()

    @property
    def is_indexing(self) -> bool:
        """Whether documents are being added or removed just now, by this process or another."""
        from conspect.indexing.writer import is_writing

        return self.exists and is_writing(self.path)

    @property
    def entries(self) -> Entries:
        """What people entered."""
        return self._handles.stores().entries

    @property
    def revision(self) -> tuple[str, int]:
        """A value that changes whenever the documents do, or which of them are hidden."""
        return self.snapshot().commit.token, self.entries.revision(HIDDEN)

    @property
    def is_empty(self) -> bool:
        """Whether the library holds no document that this view may see."""
        return not self.snapshot().size

    def snapshot(self) -> Snapshot:
        """The library as of its last commit, by this process or another."""
        learner = self.for_learner

        def build() -> Snapshot:
            from conspect.store.snapshot import Snapshot

            while True:  # a rule may be lifted, or added, between the two files being read
                revision = self.entries.revision(HIDDEN)
                snapshot = Snapshot(self.path, Rules.of(self.entries) if learner else None)
                if not learner or revision == self.entries.revision(HIDDEN):
                    return snapshot

        hiding = self.entries.revision(HIDDEN) if learner else 0
        snapshot = self._handles.snapshot(learner, hiding, build, patient=self._patient)
        return snapshot.for_remote if self._remote and not learner else snapshot

    def embedded_snapshot(self) -> Snapshot:
        """The snapshot once its missing embeddings are made, for a verb that needs them all.

        If they cannot be made now, or this view is impatient, it is the snapshot of the words.
        """
        if self._patient and (failure := self._embed(lambda: False)):
            logging.getLogger(__name__).warning("Working by words alone: %s", failure)
        return self.snapshot()

    def _embed(self, stopped: Callable[[], bool]) -> ModelError | UnwritableError | None:
        """Make the missing embeddings, and return what prevented that."""
        if self._handles.stores().catalogue.unembedded():
            from conspect.indexing.embedding import complete

            try:
                complete(self.path, self.workers, stopped)
            except (ModelError, UnwritableError) as error:
                return error
        return None

    def embedded_share(self) -> float:
        """The share of the passages that have their embeddings. It is 1 in a fast library too."""
        catalogue = self._handles.stores().catalogue
        if not catalogue.unembedded():
            return 1.0
        snapshot = self.snapshot()
        done = snapshot.live[: snapshot.keys.searchsorted(catalogue.embedded_key)].sum()
        return min(int(done) / max(snapshot.size, 1), ALMOST)

    def checkpoint(self) -> None:
        """Move recent changes from SQLite's logs into the main files, unless a reader needs them.

        A program that keeps a library open for long calls this when it is idle.
        """
        self._handles.empty_logs()

    def open(self) -> None:
        """Open the library's files now, so that a missing or unreadable one is reported at once."""
        self.snapshot()

    def close(self) -> None:
        """Release the library's files. A later verb opens them again."""
        self._handles.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def without_library(
    verbs: type[Verbs], method: Callable[Concatenate[Verbs, Parameters], Result]
) -> Callable[Parameters, Result]:
    """A verb as a plain function. Only if it needs a library does it open the nearest one."""

    @wraps(method, assigned=("__name__", "__doc__"))
    def verb(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        with verbs() as library:
            return method(library, *arguments, **options)

    return verb
