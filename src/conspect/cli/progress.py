"""Progress bars on standard error, if that is a terminal."""

from __future__ import annotations

import atexit
import sys
from functools import lru_cache
from typing import Any, TextIO


class Bars:
    """A bar for each unfinished stage. They give way to whatever is printed."""

    def __init__(self) -> None:
        self._display: Any = None
        self._tasks: dict[str, int] = {}

    def report(self, stage: str, done: int, total: int | None) -> None:
        """Listen to a library's progress."""
        finished = total is not None and done >= total
        if not _is_terminal(sys.stderr) or (finished and stage not in self._tasks):
            return
        if not self._tasks:
            self._display = _started()
        if stage not in self._tasks:
            self._tasks[stage] = self._display.add_task(stage, completed=done, total=total)
        self._display.update(self._tasks[stage], completed=done, total=total)
        if finished and len(self._tasks) == 1:
            self.clear()
        elif finished:
            self._display.remove_task(self._tasks.pop(stage))

    def clear(self) -> None:
        """Take the bars away until the next report."""
        if self._tasks:
            self._display.stop()
            self._tasks.clear()


@lru_cache(maxsize=1)
def _is_terminal(stream: TextIO) -> bool:
    return stream.isatty()  # a system call, which `index` would make for every file


def _started() -> Any:
    from rich import progress
    from rich.console import Console

    display = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )
    display.start()
    return display


BARS = Bars()
atexit.register(BARS.clear)  # or an interrupted command would leave the cursor hidden
