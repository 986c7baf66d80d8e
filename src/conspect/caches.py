"""Where compiled code and unpacked models are kept, even for a user who has no writable home."""

import logging
import mmap
import os
import tempfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from pathlib import Path

_CHECKSUM_BYTES = 4


def kept(name: str, make: Callable[[], bytes], *preferred: Path) -> memoryview:
    """Bytes that are slow to make, from the first cache that has them, or else made and cached.

    The name must change whenever they would. The user's own cache follows the preferred folders.
    A file that fails its checksum is made again.
    """
    for folder in _folders(preferred):
        with suppress(OSError, ValueError), (folder / name).open("rb") as file:
            stored = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ))
            if _checksum(stored[:-_CHECKSUM_BYTES]) == stored[-_CHECKSUM_BYTES:]:
                return stored[:-_CHECKSUM_BYTES]
    data = make()
    for folder in filter(accepts_files, _folders(preferred)):
        with suppress(OSError), tempfile.TemporaryDirectory(dir=folder) as scratch:
            with (draft := Path(scratch, name)).open("wb") as file:
                file.writelines((data, _checksum(data)))
            draft.replace(folder / name)
            break
    return memoryview(data)


def _checksum(data: bytes | memoryview) -> bytes:
    return zlib.crc32(data, 1).to_bytes(_CHECKSUM_BYTES)  # from 1, so that zeros do not pass


def _folders(preferred: tuple[Path, ...]) -> Iterator[Path]:
    yield from preferred
    with suppress(RuntimeError):  # there is no home folder
        yield Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "conspect")
    with suppress(OSError):
        yield private_cache()


@cache
def announce_compiling() -> None:
    """Tell the user, once, why this command is slow."""
    logging.getLogger(__name__).info("Compiling for this machine. That takes some seconds, once.")


def accepts_files(folder: Path) -> bool:
    """Whether files can be made in a folder, which is created if need be."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return False
    return True


@cache
def private_cache() -> Path:
    """This user's own folder among the temporary files. Code is loaded from it."""
    if os.name == "nt":  # where each user has a temporary folder of their own
        return Path(tempfile.gettempdir(), "conspect")
    folder = Path(tempfile.gettempdir(), f"conspect-{os.getuid()}")
    folder.mkdir(0o700, exist_ok=True)
    status = folder.lstat()
    if status.st_uid == os.getuid() and not status.st_mode & 0o077:
        return folder
    return Path(tempfile.mkdtemp(prefix="conspect-"))
