"""Refining a dictionary by decisions or a cut, and keeping those when it is learned again."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

from conspect.errors import InputError, NotFoundError
from conspect.extraction.dictionary_file import (
    Dictionary,
    is_archive,
    read_dictionary,
    write_dictionary,
)
from conspect.extraction.results import STATUSES, UNNAMED, Decision, Entry, check_role

_REWRITING = threading.Lock()  # a server's threads must not undo each other's decisions


def entries_of(path: Path) -> list[Entry]:
    """A dictionary's entries."""
    return list(_read(path).entries)


def _read(path: Path) -> Dictionary:
    if is_archive(path):
        raise InputError(f"{path} is no dictionary. Name a file that `learn dictionary` wrote.")
    return read_dictionary(path)


def decide(path: Path, decisions: Iterable[Decision], cut: float | None = None) -> list[Entry]:
    """Record decisions, then drop the undecided entries whose precision is below `cut`.

    Returns the entries that changed.
    """
    if cut is not None and not 0 <= cut <= 1:
        raise InputError(f"cannot cut at a precision of {cut}. Give a share from 0 to 1.")
    with _REWRITING:
        return _decide(path, decisions, cut)


def _decide(path: Path, decisions: Iterable[Decision], cut: float | None) -> list[Entry]:
    dictionary = _read(path)
    entries = {entry.key: entry for entry in dictionary.entries}
    for decision in decisions:
        if decision.key not in entries:
            raise NotFoundError(
                f"{path.name} has no entry {decision.key!r}. List its entries again."
            )
        entries[decision.key] = _decided(entries[decision.key], decision)
    for key, entry in entries.items():
        if cut is not None and not entry.decided and entry.precision < cut:
            entries[key] = replace(entry, status="drop")
    changed = [entries[old.key] for old in dictionary.entries if entries[old.key] != old]
    if changed:
        write_dictionary(path, replace(dictionary, entries=tuple(entries.values())))
    return changed


def _decided(entry: Entry, decision: Decision) -> Entry:
    if decision.status not in STATUSES:
        raise InputError(f"{decision.status!r} is no status. Choose from {', '.join(STATUSES)}.")
    role = check_role(decision.role) if decision.role else entry.role
    if role == UNNAMED and decision.status in ("keep", "always"):
        raise InputError(f"the entry {entry.name!r} has no role yet. Name one to keep it.")
    return replace(entry, status=decision.status, role=role)


def rewrite(path: Path, proposed: Dictionary) -> list[Entry]:
    """Write a newly learned dictionary, keeping the decisions in the file. Returns its entries."""
    with _REWRITING:
        entries = _carried_over(proposed.entries, entries_of(path) if path.exists() else ())
        write_dictionary(path, replace(proposed, entries=tuple(entries)))
    return entries


def _carried_over(proposed: Sequence[Entry], earlier: Iterable[Entry]) -> list[Entry]:
    """The new proposals, under what a person decided, wrote or noted in the earlier ones."""
    personal = {entry.key: entry for entry in earlier if entry.decided or entry.comments}
    merged = [
        replace(personal.pop(new.key), right=new.right, total=new.total, examples=new.examples)
        if new.key in personal
        else new
        for new in proposed
    ]
    return [*merged, *personal.values()]
