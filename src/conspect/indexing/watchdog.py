"""Ends a worker process that spends too long on one item, even inside a C library."""

from __future__ import annotations

import faulthandler
import math
import os
import time
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self, TypeVar

Item = TypeVar("Item")

REWIND_SHARE = 0.01  # of the time allowed, which may pass before a new item winds it again


class Watchdog:
    """It is faulthandler's, which needs no interpreter. A process has only one."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._wound = seconds, -math.inf

    def __enter__(self) -> Self:
        faulthandler.disable()  # a crash is reported with its item, and needs no traceback
        self._silence = Path(os.devnull).open("w")
        return self

    def __exit__(self, *_: object) -> None:
        faulthandler.cancel_dump_traceback_later()
        self._silence.close()

    def over(self, items: Iterable[Item]) -> Iterator[Item]:
        """The items, each with the time allowed before the next must be taken."""
        for item in items:
            if time.monotonic() - self._wound > self._seconds * REWIND_SHARE:
                self._wound, limit = time.monotonic(), self._seconds * (1 + REWIND_SHARE)
                faulthandler.dump_traceback_later(limit, exit=True, file=self._silence)
            yield item
