"""Which pages OCR has read, and which wait for it.

OCR takes seconds for a page. So `index` first reads a file without it, to learn which pages need
it; shares those out among its workers and keeps what they find; and then reads the file again.
"""

from collections.abc import Callable, Container, Mapping, Sequence
from contextvars import ContextVar, Token
from dataclasses import dataclass, field
from functools import cache
from hashlib import blake2b
from importlib.util import find_spec
from typing import Any, Self

Pieces = Sequence[Sequence[Any]]
"""The text, place and size of each piece of a line on a page."""


@dataclass(slots=True)
class Scans:
    """Governs the OCR of whatever is read in its `with` block. Outside, every page is read at once.

    Pages go by a digest of their file and their number in it.
    """

    known: Mapping[str, Pieces] = field(default_factory=dict)
    wanted: Container[str] | None = None  # the pages to read now, if not all
    read: dict[str, Pieces] = field(default_factory=dict)
    waiting: list[str] = field(default_factory=list)
    _token: Token[Any] = field(init=False, repr=False, compare=False)

    def __enter__(self) -> Self:
        self._token = _scans.set(self)
        return self

    def __exit__(self, *_: object) -> None:
        _scans.reset(self._token)


_scans: ContextVar[Scans | None] = ContextVar("scans", default=None)


@cache
def has_ocr() -> bool:
    """Whether the extra `ocr` is installed."""
    return find_spec("rapidocr") is not None


def digest_of(data: bytes) -> str:
    """What a file's pages are known by, wherever it lies."""
    return blake2b(data, digest_size=16).hexdigest()


def recognized(page: str, recognize: Callable[[], Pieces]) -> Pieces | None:
    """What is on a page, or None if there is no OCR. One that has to wait is empty for now."""
    scans = _scans.get() or Scans()
    if page in scans.known:
        return scans.known[page]
    if not has_ocr() or (scans.wanted is not None and page not in scans.wanted):
        scans.waiting.append(page)
        return () if has_ocr() else None
    if page not in scans.read:
        scans.read[page] = [tuple(piece) for piece in recognize()]
    return scans.read[page]
