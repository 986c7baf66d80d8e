"""The files and folders that were named as sources, and the one name that they give each path.

A file's name in the library is that of the outermost source that holds it, followed by its path
below that source. So it does not depend on how the file was reached.
"""

from __future__ import annotations

import os
import unicodedata
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from itertools import accumulate
from pathlib import Path
from typing import NamedTuple

UPLOADS = "uploads"  # a folder inside the library, and the start of the names of its files


class Root(NamedTuple):
    """A source, with the patterns of what to leave out below it."""

    path: Path
    name: str
    exclude: tuple[str, ...] = ()


class Roots:
    """A library's sources, by path. Its uploads are one of them, wherever the library lies."""

    def __init__(self, roots: Iterable[Root] = (), library: Path | None = None) -> None:
        self.known = {root.path: root for root in roots}
        self._uploads = library and Root(library.resolve() / UPLOADS, UPLOADS)

    def around(self, path: Path) -> list[Root]:
        """The sources that are or hold this path, outermost first."""
        found = []
        for place in (path, *path.parents):
            if self._uploads and place == self._uploads.path:
                found.append(self._uploads)
                break
            if root := self.known.get(place):
                found.append(root)
        return found[::-1]

    def name_of(self, path: Path) -> str | None:
        """The name of a file or folder, which need not exist. None outside every source."""
        for root in self.around(path)[:1]:
            return joined(root.name, *map(clean_name, path.parts[len(root.path.parts) :]))
        return None

    def add(self, paths: Iterable[Path]) -> list[tuple[str, str]]:
        """Take in sources, and return the old and new name of each source that this renames."""
        fresh = {path: Root(path, "") for path in paths if path not in self.known}
        self.known |= fresh
        outermost = [root for root in self.known.values() if self.around(root.path)[0] is root]
        unnamed = [root for root in outermost if root.path in fresh or not _is_named(root)]
        taken = _TakenNames([UPLOADS] if self._uploads else [])
        for root in set(outermost).difference(unnamed):
            taken.add(root.name)
        before = dict(self.known)
        for root in unnamed:
            name = taken.claim(root.path, clean_name(root.path.name))
            self.known[root.path] = root._replace(name=name)
        for path, root in self.known.items():
            self.known[path] = root._replace(name=self.name_of(path) or "")
        return [
            (old.name, self.known[path].name)
            for path, old in before.items()
            if path not in fresh and old.name != self.known[path].name
        ]


class _TakenNames:
    """Names, none of which is another or lies below another."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self._names: set[str] = set()
        self._folders: set[str] = set()
        for name in names:
            self.add(name)

    def add(self, name: str) -> None:
        """Take a name."""
        self._names.add(name)
        self._folders.update(prefixes(name))

    def claim(self, path: Path, name: str) -> str:
        """Take the first free one of a path's longer and longer names."""
        for longer in longer_names(path, name):
            if longer not in self._folders and self._names.isdisjoint(prefixes(longer)):
                break
        self.add(longer)
        return longer


def longer_names(path: Path, name: str) -> Iterator[str]:
    """A name, then the same after more and more of its path's folders, then after a number."""
    yield (longer := name)
    for folder in reversed(path.parts[1 : -name.count("/") - 1]):
        yield (longer := f"{clean_name(folder)}/{longer}")
    yield from (f"{number}/{name}" for number in range(2, 1 << 62))


def clean_name(name: str) -> str:
    """A file's name in Unicode's composed form, with undecodable bytes escaped."""
    if name.isascii():
        return name
    return unicodedata.normalize("NFC", os.fsencode(name).decode(errors="backslashreplace"))


def joined(*names: str) -> str:
    """Names as one path. The root of a disk has an empty name."""
    return "/".join(filter(None, names))


def prefixes(name: str) -> list[str]:
    """The folders on the way to a name, outermost first, and then the name."""
    return list(accumulate(name.split("/"), "{}/{}".format))


def is_excluded(name: str, roots: Iterable[Root]) -> bool:
    """Whether a pattern of a source matches this file or one of its folders, in any letter case.

    A pattern with a slash may also begin with the source's own name, as a shell completes it.
    """
    for root in roots:
        if root.exclude and f"{name}/".startswith(root.name and f"{root.name}/"):
            own = root.name.rpartition("/")[2].casefold()
            below = name[len(root.name) :].strip("/").casefold() or own
            for pattern in root.exclude:
                plain = clean_name(pattern).casefold().removeprefix("./").strip("/")
                forms = (plain, plain.removeprefix(f"{own}/"))
                if any(fnmatchcase(f"/{below}/", f"*/{form}/*") for form in forms):
                    return True
    return False


def _is_named(root: Root) -> bool:
    """Whether a source's name still fits its path, which changes when it is followed."""
    return root.name.rpartition("/")[2] == clean_name(root.path.name)
