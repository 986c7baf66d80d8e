"""The files that a process holds open for one library, and when it lets go of them.

A snapshot is a read transaction, and SQLite cannot empty its write-ahead log while one is open.
So snapshots are dropped when a newer commit exists, and all are dropped to empty a long log.
"""

from __future__ import annotations

import gc
import threading
import time
import weakref
from collections.abc import Callable, Hashable
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from conspect.errors import LibraryError, NotFoundError
from conspect.store.catalogue import FILE, Catalogue
from conspect.store.entries import Entries

if TYPE_CHECKING:
    from conspect.store.snapshot import Snapshot

LONG_LOG_BYTES = 4 << 20  # past it, searches wait a moment for the log to be emptied
QUIET_SECONDS = 0.25  # without a write, after which a copy over the library's files has ended
MOST_SNAPSHOTS = 6  # alive at once; fewer would run the garbage collector more often


class Stores(NamedTuple):
    """A library's connections. `tokens` reads the entries without waiting for a synced write."""

    catalogue: Catalogue
    entries: Entries
    tokens: Entries


class Handles:
    """What all views of one library share."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._opening = threading.Lock()
        self._stores: Stores | None = None
        self._replacing = False
        self._refreshing = {False: threading.Lock(), True: threading.Lock()}
        self._current: dict[bool, tuple[Hashable, Snapshot]] = {}  # by whether it is for learners
        self._alive: weakref.WeakSet[Snapshot] = weakref.WeakSet()

    def stores(self) -> Stores:
        """The connections, opened again if other files have taken the library's place."""
        with self._opening:
            if self._stores and any(store.sql.replaced() for store in self._stores[:2]):
                self._stores = None  # work in progress keeps them open until it ends
                self._replacing = True
            if self._replacing:
                self.drop_snapshots()
                _await_copy(self._folder)
            if self._stores is None:
                if not (self._folder / FILE).exists():
                    raise NotFoundError(
                        f"there is no library at {self._folder}. "
                        "Make one with `conspect index FOLDER`, or name another `library`."
                    )
                folder = self._folder
                self._stores = Stores(Catalogue(folder), Entries(folder), Entries(folder))
                self._replacing = False
                self._stores.catalogue.files.follow_library()
            return self._stores

    def snapshot(
        self, learner: bool, hiding: Hashable, build: Callable[[], Snapshot], *, patient: bool
    ) -> Snapshot:
        """The snapshot of the last commit and this state of `hiding`, built if need be.

        An impatient caller gets the commit before while another thread is building.
        """
        catalogue = self.stores().catalogue
        state, lock = catalogue.state(), self._refreshing[learner]
        if kept := self._kept(learner, hiding, state if patient or not lock.locked() else None):
            return kept
        with lock:
            if kept := self._kept(learner, hiding, catalogue.state()):
                return kept
            if catalogue.sql.log_bytes() > LONG_LOG_BYTES:
                self.drop_snapshots()
                catalogue.sql.empty_log()
            snapshot = build()
            self._alive.add(snapshot)
            self._current[learner] = (hiding, snapshot)
            if len(self._alive) > MOST_SNAPSHOTS:
                gc.collect()
            return snapshot

    def drop_snapshots(self) -> None:
        """Release the snapshots that nobody is using. Their memos refer back to them."""
        self._current.clear()
        if self._alive:
            gc.collect()

    def empty_logs(self) -> None:
        """Move what the write-ahead logs hold into the main files, if no reader is in the way."""
        catalogue, entries, _ = self.stores()
        if catalogue.sql.log_bytes():
            self.drop_snapshots()
        for store in (catalogue, entries):
            store.sql.empty_log()

    def close(self) -> None:
        """Release every file."""
        with self._opening:
            for snapshot in list(self._alive):
                snapshot.catalogue.sql.close()
            for store in self._stores or ():
                store.sql.close()
            self._stores, self._current, self._alive = None, {}, weakref.WeakSet()

    def _kept(self, learner: bool, hiding: Hashable, state: Hashable) -> Snapshot | None:
        hidden, snapshot = self._current.get(learner, (None, None))
        fits = snapshot and hidden == hiding and state in (None, snapshot.state)
        return snapshot if fits else None


def _await_copy(folder: Path) -> None:
    """SQLite would take a file that is half copied for a damaged one, or a new one to fill in."""

    def states() -> list[tuple[int, int]]:
        with suppress(OSError):
            return [(s.st_size, s.st_mtime_ns) for s in map(Path.stat, folder.glob("*.sqlite"))]
        return []

    if before := states():
        time.sleep(QUIET_SECONDS)
        if states() != before or not all(size for size, _ in before):
            raise LibraryError(f"{folder} is being replaced. Try again in a moment.")
