"""Builds a new library's postings while `index` still reads, so that neither has to wait.

Where it can, a copy of this process does that, so that stemming keeps off the writer's interpreter.
"""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, ThreadPoolExecutor
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from functools import partial
from pathlib import Path

from conspect.indexing.forks import Channel, can_fork, forked
from conspect.store.catalogue import FILE, Catalogue

OnCommit = Callable[[int], None]
"""What a writer calls after each commit, with the next free key."""

Follower = Callable[[], AbstractContextManager[OnCommit]]
"""Follows, for the length of its block, a writer that only adds passages to an empty library."""


class _Growth:
    """How far the writer has come."""

    def __init__(self) -> None:
        self.failed = False
        self._next_key, self._ended, self._changed = 0, False, threading.Condition()

    def advance(self, next_key: int) -> None:
        with self._changed:
            self._next_key = next_key
            self._changed.notify_all()

    def end(self, *, failed: bool) -> None:
        with self._changed:
            self._ended, self.failed = True, failed
            self._changed.notify_all()

    def reach(self, key: int) -> bool:
        with self._changed:
            self._changed.wait_for(lambda: self._ended or key < self._next_key)
            return key < self._next_key and not self.failed


@contextmanager
def standing_by(folder: Path, jobs: int | None) -> Iterator[Follower]:
    """A follower, to be had before the library is made. It gets ready while sources are listed."""
    if jobs != 1 and not (folder / FILE).exists() and can_fork():
        with forked(partial(_serve, folder)) as channel:
            yield partial(_in_a_process, channel)
    else:
        yield partial(_on_a_thread, folder)


def is_inverted(catalogue: Catalogue) -> bool:
    """Whether the last commit has a base of its own. This imports nothing that would build one."""
    generation, token, _ = catalogue.latest()
    return any(catalogue.folder.glob(f"derived/{generation}-{token}-*-base"))


@contextmanager
def _in_a_process(channel: Channel) -> Iterator[OnCommit]:
    """If the process fails, whoever first needs the postings builds them, and reports why not."""

    def tell(next_key: int | None) -> None:
        with suppress(BrokenExecutor):
            channel.send(next_key)

    yield tell
    tell(None)
    with suppress(BrokenExecutor):
        channel.receive()


def _serve(folder: Path, channel: Channel) -> None:
    with _on_a_thread(folder) as advance:
        for next_key in iter(channel.receive, None):
            advance(next_key)
    channel.send(None)


@contextmanager
def _on_a_thread(folder: Path) -> Iterator[OnCommit]:
    growth = _Growth()
    with ThreadPoolExecutor(1) as aside:
        built = aside.submit(_follow, folder, growth)
        try:
            yield growth.advance
        except BaseException:
            growth.end(failed=True)
            raise
        growth.end(failed=False)
        built.result()


def _follow(folder: Path, growth: _Growth) -> None:
    from conspect.store.derived import Derived, writing_in
    from conspect.store.inversion import Inversion, warm_up

    warm_up()  # while the first files are read
    if not growth.reach(0):
        return
    with closing((catalogue := Catalogue(folder)).sql), closing(Inversion(folder)) as inversion:
        with writing_in(folder):
            inversion.read(catalogue, 0, growth.reach)
        if not growth.failed:
            Derived(catalogue).keep_base(inversion)
