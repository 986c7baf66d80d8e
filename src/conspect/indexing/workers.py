"""Runs tasks on this machine's cores or on a Dask cluster, through one executor interface."""

from __future__ import annotations

import os
import threading
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from typing import TYPE_CHECKING, Any, TypeVar

from conspect.errors import ConspectError, InputError
from conspect.indexing.forks import ONE_THREAD, can_fork, forked_pool
from conspect.records import Progress

if TYPE_CHECKING:
    from multiprocessing.connection import Connection

Item = TypeVar("Item")
Batch = TypeVar("Batch")
Result = TypeVar("Result")
_Pool = tuple[Callable[[Any], Future[Any]], int, type[Exception]]
"""What submits a batch, how many run at once, and the error that tells of a crash."""

INLINE_SECONDS = 1.0  # a job shorter than this is done before new processes would be ready
FEW_BATCHES = 12  # of sentence analysis: threads finish so many before new processes would
BATCHES_AHEAD = 6  # for each worker, so that none is idle while the caller waits for the disk
CONNECT_SECONDS = 20
WAKE_SECONDS = 0.5  # a wait notices a Ctrl-C that another thread received only when it ends


@dataclass(frozen=True, slots=True)
class Workers:
    """Who computes: `jobs` local processes (one a core by default), or a Dask scheduler's."""

    jobs: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.jobs is not None and self.jobs < 1:
            raise InputError(f"cannot work with {self.jobs} jobs. Ask for 1 or more.")

    def report(self, stage: str, done: int, total: int | None) -> None:
        """Tell whoever listens how far a stage has come."""
        if self.progress and stage:
            self.progress(stage, done, total)

    def map(
        self,
        task: Callable[[Batch], Result],
        batches: Iterable[Batch],
        stage: str = "",
        total: int | None = None,
        threaded: bool = False,
    ) -> Iterator[Result]:
        """Each batch's result, in order, reading ahead only a little. Progress counts items.

        A `threaded` task leaves the interpreter free much of the time, so threads do a short job.
        """
        return (result for _, result in self.map_paired(task, batches, stage, total, threaded))

    def map_paired(
        self,
        task: Callable[[Batch], Result],
        batches: Iterable[Batch],
        stage: str = "",
        total: int | None = None,
        threaded: bool = False,
    ) -> Iterator[tuple[Batch, Result]]:
        """As `map`, with each batch beside its result."""
        done, rest = 0, iter(batches)
        first = list(islice(rest, FEW_BATCHES + 1)) if threaded and self.jobs != 1 else []
        run = self._map_few if 1 < len(first) <= FEW_BATCHES else self._map
        for batch, result in run(task, chain(first, rest)):
            done += len(batch) if isinstance(batch, Sized) else 1
            self.report(stage, done, total)
            yield batch, result

    def map_on_threads(
        self, task: Callable[[Batch], Result], batches: Iterable[Batch]
    ) -> Iterator[Result]:
        """As `map`, for a task that leaves the interpreter free, and so needs no new process."""
        from conspect.algebra.threads import in_threads

        return (
            self.map(task, batches) if self.scheduler else in_threads(task, batches, self.cores())
        )

    def map_guarded(
        self,
        task: Callable[[Sequence[Item]], list[Result]],
        batches: Iterable[Sequence[Item]],
        crashed: Callable[[Item], Result],
    ) -> Iterator[Result]:
        """Each item's result, never computed in this process: a crash costs only its own item."""
        rest = iter(batches)
        while (first := next(rest, None)) is not None:
            waiting: deque[tuple[Sequence[Item], Future[list[Result]]]] = deque()
            try:
                for _, results in self._submit(task, chain([first], rest), waiting):
                    yield from results
            except _CrashError:
                suspects = [item for batch, _ in waiting for item in batch]
                if len(suspects) == 1:
                    yield crashed(suspects[0])
                    continue
                for half in (suspects[: len(suspects) // 2], suspects[len(suspects) // 2 :]):
                    yield from self.map_guarded(task, [half], crashed)

    def _map_few(
        self, task: Callable[[Batch], Result], batches: Iterator[Batch]
    ) -> Iterator[tuple[Batch, Result]]:
        from conspect.algebra.threads import unthreaded_products

        few = list(batches)
        with unthreaded_products():  # as in a worker process
            yield from zip(few, self.map_on_threads(task, few), strict=True)

    def _map(
        self, task: Callable[[Batch], Result], batches: Iterator[Batch]
    ) -> Iterator[tuple[Batch, Result]]:
        spent = 0.0
        for batch in batches:
            if self.scheduler or (spent > INLINE_SECONDS and self.cores() > 1):
                yield from self._submit(task, chain([batch], batches), deque())
                return
            started = time.monotonic()
            result = task(batch)
            spent += time.monotonic() - started
            yield batch, result

    def _submit(
        self,
        task: Callable[[Batch], Result],
        batches: Iterator[Batch],
        waiting: deque[tuple[Batch, Future[Result]]],
    ) -> Iterator[tuple[Batch, Result]]:
        """Keep the workers fed. After a crash, `waiting` holds every batch that is unfinished."""
        with (self._cluster if self.scheduler else self._local)(task) as (submit, width, crash):
            try:
                while True:
                    for batch in islice(batches, BATCHES_AHEAD * width - len(waiting)):
                        waiting.append((batch, Future()))
                        waiting[-1] = (batch, submit(batch))
                    if not waiting:
                        return
                    while not (oldest := waiting[0][1]).done():
                        wait([oldest], WAKE_SECONDS)
                    result = oldest.result()
                    yield waiting.popleft()[0], result
            except crash as error:
                raise _CrashError(
                    "a worker process died, perhaps for lack of memory. Run the command again "
                    "with fewer `jobs`; finished work is kept."
                ) from error

    def cores(self) -> int:
        """How many workers this machine gets."""
        import loky

        return self.jobs or int(loky.cpu_count())

    @contextmanager
    def _local(self, task: Callable[[Batch], Result]) -> Iterator[_Pool]:
        pool = forked_pool if can_fork() else _spawned_pool
        with pool(task, width := self.cores()) as submit:
            yield submit, width, BrokenExecutor

    @contextmanager
    def _cluster(self, task: Callable[[Batch], Result]) -> Iterator[_Pool]:
        try:
            from distributed import Client, KilledWorker
        except ImportError as error:
            raise InputError("`scheduler` needs Dask. Install conspect[distributed].") from error
        try:
            client: Any = Client(self.scheduler, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {self.scheduler}. Check the address."
            ) from error
        with client:
            threads = sum(client.nthreads().values())
            yield (
                partial(client.get_executor(pure=False).submit, task),
                max(threads, 1),
                KilledWorker,
            )


class _CrashError(ConspectError):
    """A worker died in the middle of a task."""


def batched(items: Iterable[Item], size: Callable[[Item], int], most: int) -> Iterator[list[Item]]:
    """Consecutive items, in lists that end once their sizes add up to `most`."""
    batch: list[Item] = []
    total = 0
    for item in items:
        batch.append(item)
        total += size(item)
        if total >= most:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch


@contextmanager
def _spawned_pool(
    task: Callable[[Batch], Result], width: int
) -> Iterator[Callable[[Batch], Future[Result]]]:
    from multiprocessing import Pipe

    import loky  # unlike multiprocessing, it does not run the caller's script again

    lifeline, held = Pipe(duplex=False)
    executor = loky.ProcessPoolExecutor(
        width, initializer=_follow, initargs=(lifeline,), env=ONE_THREAD
    )
    with lifeline, held:
        try:
            yield partial(executor.submit, task)
        finally:
            executor.shutdown(kill_workers=True)


def _follow(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and end when it does, even if it is killed."""
    import signal

    def watch() -> None:
        with suppress(EOFError, OSError):  # only the parent holds the other end
            lifeline.recv_bytes()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=watch, daemon=True).start()
