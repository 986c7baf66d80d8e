"""Which files does a source hold?"""

import errno
import os
import re
import stat
from collections.abc import Iterator
from itertools import filterfalse
from pathlib import Path
from typing import NamedTuple

from conspect.output.provenance import FOLDER_MARK
from conspect.reading.text import printable_name
from conspect.records import Skipped

LIBRARY_FILE = "library.sqlite"
_CLUTTER = {"node_modules", "site-packages", "__pycache__", "__MACOSX", "Thumbs.db", "desktop.ini"}
_NOT_DOCUMENTS = {LIBRARY_FILE, "pyvenv.cfg", "conda-meta"}  # each marks the folder that holds it
_SECRETS = r"(.*[-_.])?(credentials|secrets?)"
_CREDENTIALS = {  # by suffix, the stems of the files that hold them
    "": r"id_(rsa|dsa|ecdsa|ed25519)(_\w+)?|_netrc|htpasswd|credentials",
    **dict.fromkeys(("pem", "p12", "pfx", "ppk", "jks", "kdbx", "env"), ".*"),
    **dict.fromkeys(("yml", "yaml", "toml", "ini", "cfg"), _SECRETS),
    "json": rf"{_SECRETS}|client_secret.*|service[-_]?account.*|token|kaggle",
    "csv": r"credentials|.*accesskeys",
    "txt": r"credentials",
}


class FoundFile(NamedTuple):
    """A file, with its path below the source as its `name`. `target` is where its links lead."""

    path: Path
    name: str
    size: int
    modified_ns: int
    target: Path | None = None


def is_clutter(name: str) -> bool:
    """Whether a file or folder is hidden, is a program's by-product, or holds credentials."""
    if name.startswith((".", "~$")) or name.endswith("~") or name in _CLUTTER:
        return True
    stem, _, suffix = (name if "." in name else f"{name}.").lower().rpartition(".")
    return suffix in _CREDENTIALS and bool(re.fullmatch(_CREDENTIALS[suffix], stem))


def walk(source: Path) -> Iterator[FoundFile | Skipped]:
    """The files at or below a source, lazily and in sorted order.

    Links are followed, unless they lead back to a folder that holds them. Whatever cannot be
    listed is a `Skipped` whose source is its absolute path.
    """
    pending = [(source.absolute(), "", False)]
    while pending:
        path, name, linked = pending.pop()
        try:
            if is_link := stat.S_ISLNK((status := os.lstat(str(path))).st_mode):
                status, linked = path.stat(), True
            if stat.S_ISREG(status.st_mode):
                name = printable_name(name or path.name)
                target = path.resolve() if linked else None
                yield FoundFile(path, name, status.st_size, status.st_mtime_ns, target)
            elif not stat.S_ISDIR(status.st_mode):
                yield _skipped(path, "it is a pipe, socket or device", "Save its text to a file.")
            elif not (is_link and name and _leads_back(path, name.count("/") + 1)):
                children = {child.name: child for child in path.iterdir()}
                if name and FOLDER_MARK in children:
                    yield skipped_output(path)
                elif _NOT_DOCUMENTS.isdisjoint(children):
                    prefix = name and f"{name}/"
                    wanted = sorted(filterfalse(is_clutter, children), reverse=True)
                    pending += [(children[each], prefix + each, linked) for each in wanted]
        except OSError as error:
            if error.errno != errno.ELOOP:
                yield _skipped(path, error.strerror, "Check that it exists and may be read.")


def skipped_output(path: Path) -> Skipped:
    """The note on one of Conspect's own outputs, which is read only if it is named itself."""
    source = printable_name(str(path))
    return Skipped(source, "output", f"{source} was written by Conspect. To read it, name it.")


def is_vacant(folder: Path) -> bool:
    """Whether a folder is empty, as is the place where a drive is not mounted."""
    try:
        return all(is_clutter(path.name) for path in folder.iterdir())
    except OSError:
        return True


def _leads_back(link: Path, depth: int) -> bool:
    """Whether a link's target is or holds one of the folders through which it was reached."""
    target = link.resolve()
    return any(folder.resolve().is_relative_to(target) for folder in link.parents[:depth])


def _skipped(path: Path, reason: str | None, remedy: str) -> Skipped:
    source = printable_name(str(path))
    return Skipped(source, "unreadable", f"{source} cannot be read ({reason}). {remedy}")
