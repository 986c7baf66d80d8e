"""Timing that the benchmarks share. It needs only the standard library, so peers use it too."""

import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

CONSPECT = [sys.executable, "-m", "conspect"]

# A child's peak memory starts at its parent's, so commands are started by this small process.
_LAUNCHER = """
import os, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ), 0)
print("", time.perf_counter() - started, usage.ru_maxrss, end="")
sys.exit(status != 0)
"""


class Run(NamedTuple):
    """A whole process: its wall time, the peak memory of it or a child, and what it printed."""

    seconds: float
    megabytes: float
    output: str


def process(*command: object, typed: str | None = None) -> Run:
    """Run a command to its end, which must be a success. `typed` is its standard input."""
    launcher = [sys.executable, "-S", "-c", _LAUNCHER, *map(str, command)]
    done = subprocess.run(launcher, input=typed, stdout=subprocess.PIPE, text=True)
    if done.returncode:
        raise SystemExit(f"failed: {' '.join(map(str, command))}")
    output, taken, kilobytes = done.stdout.rsplit(" ", 2)
    return Run(float(taken), int(kilobytes) / 1024, output)


def seconds(work: Callable[..., Any], *arguments: Any) -> float:
    """How long one call takes."""
    started = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - started


def best_of(times: int, work: Callable[[], Any]) -> float:
    """The quickest of several calls."""
    return min(seconds(work) for _ in range(times))


def median_each(work: Callable[[Any], Any], items: Sequence[Any]) -> float:
    """The median time for one item, after the first has warmed things up."""
    work(items[0])
    return statistics.median(seconds(work, item) for item in items[1:])


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """Print a Markdown table, a row as soon as it is measured."""
    print(f"| {' | '.join(header)} |\n|{'---|' * len(header)}", flush=True)
    for row in rows:
        print(f"| {' | '.join(map(str, row))} |", flush=True)
