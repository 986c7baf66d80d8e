"""Array work on several cores, with results that do not depend on how many there are."""

from __future__ import annotations

import os
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from typing import TypeVar

from threadpoolctl import threadpool_limits

Item = TypeVar("Item")
Result = TypeVar("Result")

MOST_THREADS = 8  # unless asked for: each holds a batch, and Python's share of the work is serial

_holding = threading.Lock()
_limits: list[threadpool_limits] = []


@contextmanager
def unthreaded_products() -> Iterator[None]:
    """Keep BLAS to one thread. Its own threads change the rounding, and slow small products.

    The limit is the whole process's, so it is lifted only when the last of its holders is done.
    """
    with _holding:
        _limits.append(threadpool_limits(1, "blas"))
    try:
        yield
    finally:
        with _holding:
            _limits.pop().restore_original_limits()  # the latest, whichever holder set it


def in_threads(
    task: Callable[[Item], Result], items: Iterable[Item], jobs: int | None
) -> Iterator[Result]:
    """Each item's result, in order. The items are drawn in this thread, and only a little ahead."""
    threads = jobs or min(os.cpu_count() or 1, MOST_THREADS)
    waiting: deque[Future[Result]] = deque()
    pool = ThreadPoolExecutor(threads)
    try:
        for item in items:
            waiting.append(pool.submit(task, item))
            if len(waiting) > 2 * threads:
                yield waiting.popleft().result()
        yield from (future.result() for future in waiting)
    finally:
        pool.shutdown(cancel_futures=True)  # Ctrl-C waits only for what has begun
