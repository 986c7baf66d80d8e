"""What every verb of a library stands on: its folder, its workers, and a current snapshot."""

from __future__ import annotations

import copy
import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Concatenate, ParamSpec, Self, TypeVar

from conspect.errors import InputError, NotFoundError
from conspect.indexing.workers import Workers
from conspect.records import Progress, Source
from conspect.store.catalogue import FILE, Catalogue
from conspect.store.entries import Entries

if TYPE_CHECKING:
    from conspect.store.snapshot import Snapshot

Sources = Source | Iterable[Source]
Verbs = TypeVar("Verbs", bound="LibraryBase")
Result = TypeVar("Result")
Parameters = ParamSpec("Parameters")

DEFAULT_FOLDER = ".conspect"
HIDDEN = "hidden"  # the topic of entries whose keys are the ids and folders hidden from learners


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


def positive(**numbers: int | None) -> None:
    """Refuse a count that is given and below 1."""
    for name, number in numbers.items():
        if number is not None and number < 1:
            raise InputError(f"{name} is {number}. Give 1 or more.")


class _Shared:
    """The open files of a library, which all views of it use."""

    def __init__(self) -> None:
        self.opening = threading.Lock()
        self.catalogue: Catalogue | None = None
        self.entries: Entries | None = None
        self.refreshing = {False: threading.Lock(), True: threading.Lock()}
        self.snapshots: dict[bool, tuple[str, int, Snapshot]] = {}  # by whether it is for learners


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
        self._patient = True
        self._shared = _Shared()

    @classmethod
    @contextmanager
    def temporary(cls, workers: Workers | None = None) -> Iterator[Self]:
        """A library in a scratch folder, which is deleted afterwards."""
        with tempfile.TemporaryDirectory() as scratch, cls(scratch) as library:
            library.workers = workers or library.workers
            yield library

    def view(
        self, *, learner: bool = False, progress: Progress | None = None, patient: bool = True
    ) -> Self:
        """The same open library, as a learner sees it or with another progress listener.

        A learner's view lacks the hidden documents, in every statistic too. An impatient view
        answers from the commit before while another thread is opening the newest.
        """
        view = copy.copy(self)
        view.for_learner = learner or self.for_learner
        view.workers = Workers(self.workers.jobs, self.workers.scheduler, progress)
        view._patient = patient
        return view

    @property
    def exists(self) -> bool:
        """Whether the folder holds a library."""
        return (self.path / FILE).exists()

    @property
    def entries(self) -> Entries:
        """What people entered."""
        return self._open()[1]

    def snapshot(self) -> Snapshot:
        """The library as of its last commit, by this process or another."""
        catalogue, entries = self._open()
        learner, shared = self.for_learner, self._shared
        token, hiding = catalogue.latest().token, entries.revision(HIDDEN) if learner else 0
        last = shared.snapshots.get(learner)
        hurried = not self._patient and shared.refreshing[learner].locked()
        if last and last[1] == hiding and (last[0] == token or hurried):
            return last[2]
        with shared.refreshing[learner]:
            last = shared.snapshots.get(learner)
            if not last or last[:2] != (token, hiding):
                from conspect.store.snapshot import Snapshot

                hidden = [name for name, _ in entries.items(HIDDEN)] if learner else []
                snapshot = Snapshot(self.path, hidden)
                last = shared.snapshots[learner] = (snapshot.commit.token, hiding, snapshot)
            return last[2]

    def close(self) -> None:
        """Release the library's files. A later verb opens them again."""
        shared = self._shared
        with shared.opening:
            for *_, snapshot in shared.snapshots.values():
                snapshot.catalogue.sql.close()
            for store in (shared.catalogue, shared.entries):
                if store:
                    store.sql.close()
            shared.catalogue, shared.entries, shared.snapshots = None, None, {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _open(self) -> tuple[Catalogue, Entries]:
        shared = self._shared
        with shared.opening:
            if shared.catalogue is None or shared.entries is None:
                if not self.exists:
                    raise NotFoundError(
                        f"there is no library at {self.path}. "
                        "Make one with `conspect index FOLDER`, or name one with --library."
                    )
                shared.catalogue = Catalogue(self.path)
                shared.entries = Entries(self.path)
            return shared.catalogue, shared.entries


def without_library(
    verbs: type[Verbs], method: Callable[Concatenate[Verbs, Parameters], Result]
) -> Callable[Parameters, Result]:
    """A verb as a plain function. Only if it needs a library does it open the nearest one."""

    @wraps(method, assigned=("__name__", "__doc__"))
    def verb(*arguments: Parameters.args, **options: Parameters.kwargs) -> Result:
        with verbs() as library:
            return method(library, *arguments, **options)

    return verb
