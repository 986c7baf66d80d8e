"""Named arrays in one file, written as a stream and read through a memory map."""

from __future__ import annotations

import json
import math
import mmap
import os
import tempfile
import threading
import zlib
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from io import BufferedRandom
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from conspect.output.files import replacing

Arrays = dict[str, NDArray[Any]]
Parts = tuple[str, Iterable[NDArray[Any]]]
"""An array's name, and at least one run of its rows."""

_ALIGNMENT = 64
_FOOTER_BYTES = 8
_MOST_TABLE_BYTES = 1 << 20
_SYNC_BYTES = 4 << 20  # a larger array goes to disk while the next is made, for one more sync
_SPOOL_BYTES = 64 << 20  # this much of what is set aside stays in memory


def write_arrays(path: Path, arrays: Iterable[Parts]) -> None:
    """Write the arrays' bytes, then a JSON table of their places and checksums, then its size."""
    contents, syncs = {}, []
    with (
        replacing(path, parents=False) as draft,  # a library that was moved must not come back
        draft.open("wb") as out,
        ThreadPoolExecutor(1) as aside,
    ):
        for name, parts in arrays:
            out.write(bytes(-out.tell() % _ALIGNMENT))
            offset, rows, checksum = out.tell(), 0, 0
            for part in parts:
                if part.dtype.hasobject:
                    raise TypeError(f"{name} holds Python objects")
                out.write(_bytes_of(part))
                checksum = zlib.crc32(_bytes_of(part), checksum)
                rows += len(part) if part.ndim else 0
            shape = (rows, *part.shape[1:])[: part.ndim]
            contents[name] = (part.dtype.str, shape, offset, checksum)
            if out.tell() - offset > _SYNC_BYTES:
                syncs.append(aside.submit(os.fsync, out.fileno()))
        table = json.dumps(contents).encode()
        out.write(table + len(table).to_bytes(_FOOTER_BYTES, "little"))
        for sync in syncs:
            sync.result()  # the system tells of a failed write only once


def read_arrays(path: Path) -> Arrays | None:
    """Map a file's arrays without reading them. None if the file is missing or cut short."""
    try:
        return {name: array for name, array, _ in _mapped(path)}
    except (FileNotFoundError, ValueError, TypeError):
        return None


def is_whole(path: Path) -> bool:
    """Whether every array of a file has its checksum. This reads all of it."""
    try:
        return all(zlib.crc32(_bytes_of(array)) == checksum for _, array, checksum in _mapped(path))
    except (FileNotFoundError, ValueError, TypeError):
        return not path.exists()


def _mapped(path: Path) -> Iterator[tuple[str, NDArray[Any], int]]:
    with path.open("rb") as file:
        data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
    size = int.from_bytes(data[-_FOOTER_BYTES:], "little")
    contents = json.loads(data[-_FOOTER_BYTES - min(size, _MOST_TABLE_BYTES) : -_FOOTER_BYTES])
    for name, (dtype, shape, offset, checksum) in contents.items():
        yield name, np.frombuffer(data, dtype, math.prod(shape), offset).reshape(shape), checksum


def _bytes_of(array: NDArray[Any]) -> memoryview:
    return np.ascontiguousarray(array).reshape(-1).view(np.uint8).data


class Spools:
    """Runs of named arrays, set aside to be read again in order, by any thread."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._runs: dict[str, list[NDArray[Any] | _Place]] = {}
        self._file: BufferedRandom | None = None
        self._bytes, self._reading = 0, threading.Lock()

    @property
    def names(self) -> list[str]:
        """The arrays that have a run."""
        return list(self._runs)

    def append(self, arrays: Arrays) -> None:
        """Add a run to each of these arrays. All are added before any is read."""
        for name, array in arrays.items():
            self._bytes += array.nbytes
            run = array if self._bytes < _SPOOL_BYTES else self._write(array)
            self._runs.setdefault(name, []).append(run)

    def read(self, name: str) -> Iterator[NDArray[Any]]:
        """An array's runs."""
        return (self._read(run) if isinstance(run, _Place) else run for run in self._runs[name])

    def close(self) -> None:
        """Give the space back."""
        if self._file:
            with suppress(OSError):  # on a full disk, closing fails to write what nobody will read
                self._file.close()

    def _write(self, array: NDArray[Any]) -> _Place:
        self._file = self._file or tempfile.TemporaryFile(dir=self._folder)  # noqa: SIM115
        place = _Place(self._file.tell(), array.shape, array.dtype)
        self._file.write(_bytes_of(array))
        return place

    def _read(self, place: _Place) -> NDArray[Any]:
        assert self._file
        array = np.empty(place.shape, place.dtype)
        with self._reading:
            self._file.seek(place.offset)
            self._file.readinto(_bytes_of(array))
        return array


class _Place(NamedTuple):
    offset: int
    shape: tuple[int, ...]
    dtype: np.dtype[Any]


def pack_strings(strings: Sequence[str]) -> tuple[NDArray[np.uint8], NDArray[np.int64]]:
    """Strings as one run of UTF-8, and the offset at which each begins."""
    encoded = [string.encode() for string in strings]
    sizes = np.fromiter(map(len, encoded), np.int64, len(encoded))
    return np.frombuffer(b"".join(encoded), np.uint8), starts_of(sizes)


def unpack_strings(
    data: NDArray[np.uint8], starts: NDArray[np.int64], numbers: NDArray[np.integer[Any]]
) -> list[str]:
    """The strings with these numbers."""
    view = data.data
    spans = zip(starts[numbers].tolist(), starts[numbers + 1].tolist(), strict=True)
    return [str(view[start:end], "utf-8") for start, end in spans]


def starts_of(sizes: NDArray[np.integer[Any]]) -> NDArray[np.int64]:
    """Where each of consecutive runs begins, and last, where they end."""
    starts = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=starts[1:])
    return starts


def with_room(array: NDArray[Any], size: int) -> NDArray[Any]:
    """The array, followed by zeros if it is shorter. It doubles, so growing costs linear time."""
    return array if len(array) >= size else np.pad(array, (0, max(size - len(array), len(array))))


def ranges(starts: NDArray[np.int64], ends: NDArray[np.int64]) -> NDArray[np.int64]:
    """The numbers of several ranges, one range after another."""
    offsets = starts_of(ends - starts)
    return np.arange(offsets[-1]) + np.repeat(starts - offsets[:-1], ends - starts)
