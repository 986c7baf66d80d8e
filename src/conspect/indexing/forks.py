"""Worker processes that are copies of this one, and so are ready at once.

A new interpreter takes a tenth of a second to import what a reader needs. Forking is safe only in a
process with one thread, and only Linux tells of the threads that C libraries have started.
"""

from __future__ import annotations

import gc
import os
import pickle
import signal
import socket
from collections.abc import Callable, Iterator
from concurrent.futures import BrokenExecutor, Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager, suppress
from queue import SimpleQueue
from typing import Any, TypeVar

Batch = TypeVar("Batch")
Result = TypeVar("Result")

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
POOL_NICENESS = 5  # a pool yields to the one process that takes its results, or that would lag
_SIZE_BYTES = 8
_PR_SET_PDEATHSIG = 1  # of Linux's `prctl`


def can_fork() -> bool:
    """Whether this process is known to have no other thread."""
    try:
        return len(os.listdir("/proc/self/task")) == 1  # noqa: PTH208
    except OSError:
        return False


class Channel:
    """Carries objects between two processes. Once one ends, the other gets `BrokenExecutor`."""

    def __init__(self, end: socket.socket) -> None:
        self._end = end

    def send(self, message: object) -> None:
        """Wait until the other end has room for it."""
        data = pickle.dumps(message, pickle.HIGHEST_PROTOCOL)
        try:
            self._end.sendall(len(data).to_bytes(_SIZE_BYTES), socket.MSG_NOSIGNAL)
            self._end.sendall(data, socket.MSG_NOSIGNAL)
        except OSError as error:
            raise BrokenExecutor from error

    def receive(self) -> Any:
        """Wait for the next one."""
        return pickle.loads(self._read(int.from_bytes(self._read(_SIZE_BYTES))))

    def _read(self, size: int) -> bytes:
        """In few calls, since each must win the interpreter back from other threads."""
        data = b""
        with suppress(OSError):
            while len(data) < size and (
                more := self._end.recv(size - len(data), socket.MSG_WAITALL)
            ):
                data += more
        if len(data) < size:
            raise BrokenExecutor
        return data


@contextmanager
def forked(work: Callable[[Channel], object]) -> Iterator[Channel]:
    """Run `work` in a copy of this process, which is killed when the block or this process ends.

    The copy must not touch a SQLite file that was open here, since it inherits no locks.
    """
    ours, theirs = socket.socketpair()
    parent = os.getpid()
    with ours, theirs:
        for end in (ours, theirs):
            end.settimeout(None)  # whatever default the program has set
        if not (child := os.fork()):
            try:
                ours.close()
                _detach(parent)
                work(Channel(theirs))
            finally:
                os._exit(0)
        try:
            theirs.close()
            yield Channel(ours)
        finally:
            with suppress(ProcessLookupError, ChildProcessError):  # if the program ignores SIGCHLD
                os.kill(child, signal.SIGKILL)
                os.waitpid(child, 0)


@contextmanager
def forked_pool(
    task: Callable[[Batch], Result], width: int
) -> Iterator[Callable[[Batch], Future[Result]]]:
    """A function that submits a batch to one of several copies. A thread here waits on each."""
    idle: SimpleQueue[Channel] = SimpleQueue()

    def serve(channel: Channel) -> None:
        os.nice(POOL_NICENESS)
        while True:
            batch = channel.receive()
            try:
                channel.send((task(batch), None))
            except Exception as error:
                channel.send((None, error))

    def call(batch: Batch) -> Result:
        channel = idle.get()
        try:
            channel.send(batch)
            result: Result
            result, error = channel.receive()
        finally:
            idle.put(channel)
        if error:
            raise error
        return result

    with ThreadPoolExecutor(width) as threads, ExitStack() as copies:
        for _ in range(width):
            idle.put(copies.enter_context(forked(serve)))
        yield lambda batch: threads.submit(call, batch)


def _detach(parent: int) -> None:
    """Leave Ctrl-C and all inherited objects to the parent, and end when it does.

    Linux sees to that, so it also ends a copy that is stuck inside a C library.
    """
    gc.freeze()  # or a connection that was garbage in the parent would be closed here too
    import ctypes

    ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))
    if os.getppid() != parent:  # it ended before that
        os._exit(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ.update(ONE_THREAD)
