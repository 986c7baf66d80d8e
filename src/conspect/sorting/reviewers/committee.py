"""The programme committee, from tables of its members and from their papers."""

from __future__ import annotations

import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from conspect.errors import InputError, NotFoundError
from conspect.indexing.readers import read_files
from conspect.indexing.sources import Naming, listed
from conspect.indexing.workers import Workers
from conspect.reading.tables.sheets import TABLES, Table, column_key, read_sheets, read_table
from conspect.reading.values import as_number, plain_id
from conspect.records import Columns, Document, Skipped, Source
from conspect.sorting.reviewers.spellings import name_key
from conspect.store.roots import Roots

NAME = ("reviewer", "name", "full name", "member name", "reviewer name")
EMAIL = ("email", "email address", "reviewer email")
MEMBER = ("member #", "#", "reviewer id")  # EasyChair's number
PROFILE = ("profile", "profile id", "openreview id")
_GIVEN, _FAMILY = ("first name", "first", "given name"), ("last name", "last", "family name")
_AFFILIATION = ("affiliation", "organization", "organisation", "institution")
_KEYWORDS = (
    *("keywords", "topics", "topic", "expertise", "interests", "research interests"),
    *("subject areas", "primary subject area", "secondary subject areas"),
)
_CONFLICTS = ("conflicts", "collaborators", "domain conflicts")
_LEAST, _MOST = ("least", "min", "min load"), ("most", "max", "max load", "quota")
_HEADER = (*NAME, *EMAIL, *_GIVEN, *_FAMILY, *_AFFILIATION, *_KEYWORDS)
_HOTCRP_TOPIC = re.compile(r"topic:\s*(.+)", re.IGNORECASE)


@dataclass(eq=False, slots=True)
class Member:
    """A reviewer. `conflicts` are the people, institutions and mail domains that they declared."""

    name: str = ""
    email: str = ""
    number: str = ""
    profile: str = ""
    affiliation: str = ""
    least: int | None = None
    most: int | None = None
    keywords: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    papers: list[Document] = field(default_factory=list)

    @property
    def key(self) -> str:
        """What finds this member most surely in a later committee."""
        return self.email or self.profile or self.name or self.number


class Committee:
    """The members. Rows and papers that share a name, an address or a number are one member's."""

    def __init__(self) -> None:
        self.members: list[Member] = []
        self._known_as: defaultdict[str, list[Member]] = defaultdict(list)

    def find(self, *names: str) -> Member | None:
        """The member who has the first known one of these names, addresses or numbers."""
        for name in filter(None, names):
            if len(found := self._known_as.get(_key(name), [])) > 1:
                raise InputError(f"several reviewers are called {name}. Give the e-mail address.")
            if found:
                return found[0]
        return None

    def dropped(self, before: Sequence[str], now: Sequence[str], back: Sequence[str]) -> list[str]:
        """The keys of those who have dropped out, before or now, and are not back."""
        if unknown := [name for name in (*now, *back) if not self.find(name)]:
            raise NotFoundError(f"there is no reviewer {unknown[0]!r}. Give a name or an address.")
        out = set(map(self.find, (*before, *now))) - set(map(self.find, back))
        return sorted(member.key for member in out if member)

    def label(self, member: Member) -> str:
        """What tells a member from the others: the name, if nobody else has it."""
        unique = member.name and len(self._known_as[_key(member.name)]) == 1
        return member.name if unique else member.email or member.profile or member.number

    def add(self, fields: Mapping[str, Any], where: str) -> Member:
        """Take in what a row or a record says of a reviewer."""
        value = _getter(fields)
        name = value(NAME) or f"{value(_GIVEN)} {value(_FAMILY)}".strip()
        own = {
            "email": value(EMAIL).lower(),
            "number": plain_id(value(MEMBER)),
            "profile": value(PROFILE),
        }
        if "@" in name or name.startswith("~"):
            own["email" if "@" in name else "profile"], name = name, ""
        if not (name or any(own.values())):
            raise InputError(f"{where} names no reviewer. Fill in a name or an e-mail address.")
        member = self.find(*own.values()) or self._namesake(name, own["email"])
        for attribute, given in (own | {"name": name}).items():
            setattr(member, attribute, getattr(member, attribute) or given)
            if given and member not in self._known_as[_key(given)]:
                self._known_as[_key(given)].append(member)
        member.affiliation = value(_AFFILIATION) or member.affiliation
        member.least = _load(value(_LEAST), where, member.least)
        member.most = _load(value(_MOST), where, member.most)
        member.conflicts += filter(None, map(str.strip, re.split(r"[;\n]", value(_CONFLICTS))))
        return member

    def _namesake(self, name: str, email: str) -> Member:
        """The member of this name, unless the addresses differ; else a new member."""
        others = self._known_as.get(_key(name), [])
        if (email and all(other.email for other in others)) or not (found := self.find(name)):
            self.members.append(found := Member())
        return found


def read_committee(
    sources: Sequence[Source], workers: Workers, on_skip: Callable[[Skipped], None] | None = None
) -> Committee:
    """Read tables of reviewers, records with a `reviewer` field, and a folder or file for each."""
    committee, unclaimed = Committee(), []
    with listed(sources) as listings:
        naming = Naming(roots := Roots(), listings)
        files = [*naming.files(), *(it.files[0] for it in listings if it.root is None)]
        skipped = list(naming.skipped())
        tables = [file for file in files if _is_table(file.path)]
        for file in tables:
            _add_table(committee, member_table(file.path))
        others = [file for file in files if not _is_table(file.path)]
        columns = {file.name: Columns() for file in others}
        for file, items in read_files(others, columns, workers, copy, roots):
            for item in items:
                if isinstance(item, Skipped):
                    skipped.append(item)
                elif name := _getter(item.metadata)(["reviewer"]):
                    committee.add({"reviewer": name}, item.id).papers.append(item)
                else:
                    unclaimed.append((file.path, item))
    _add_by_place(committee, unclaimed)
    if not committee.members:
        cause = skipped[0].message if skipped else "Give a table of them, or their papers."
        raise InputError(f"found no reviewers. {cause}")
    if on_skip:
        for note in skipped:
            on_skip(note)
    return committee


def member_table(path: Path) -> Table:
    """A table of reviewers. EasyChair's `reviewer.csv` and `reviewer_topic.csv` have no header."""
    return table_or_list(
        path, _HEADER, {2: ("member #", "topic"), 4: ("member #", "name", "email", "role")}
    )


def table_or_list(path: Source, header: Sequence[str], bare: Mapping[int, Sequence[str]]) -> Table:
    """A table with a header or, if it opens with a number, with the `bare` names for its width."""
    rows = read_sheets(path, header)[0].rows
    width = max(len(cells) for _, cells in rows)
    if not (plain_id(rows[0][1][0]).isdecimal() and width in bare):
        return read_table(path, header)
    padded = [cells + [""] * (width - len(cells)) for _, cells in rows]
    return Table(list(bare[width]), padded, [line for line, _ in rows], os.fspath(path))


def _is_table(path: Path) -> bool:
    """CMT saves its tables as `.txt`, with tabs."""
    if path.suffix.lower() != ".txt":
        return path.suffix.lower() in TABLES
    with path.open("rb") as text:
        return b"\t" in (header := text.readline(4096).lower()) and b"mail" in header


def _add_table(committee: Committee, table: Table) -> None:
    if table.find(*NAME, *EMAIL, *MEMBER, *PROFILE, *_FAMILY) is None:
        table.require("name")
    has_papers = table.find("reviewer") is not None
    for line, row in zip(table.lines, table.rows, strict=True):
        fields = dict(zip(table.columns, row, strict=True))
        value, where = _getter(fields), f"{Path(table.source).name}, line {line}"
        title = value(["title", "paper title"]) if has_papers else ""
        if (text := value(["abstract", "text"])) or title:
            fields.pop("#", None)  # a paper's number, not a member's
        member = committee.add(fields, where)
        if text or title:
            member.papers.append(Document(where, text, title, fields))
        else:
            member.keywords += _keywords(fields)


def _keywords(fields: Mapping[str, str]) -> Iterator[str]:
    value = _getter(fields)
    for column in _KEYWORDS:
        yield from filter(None, map(str.strip, re.split(r"[,;\n]", value([column]))))
    for column, interest in fields.items():
        if (topic := _HOTCRP_TOPIC.fullmatch(column)) and (as_number(interest) or 0) > 0:
            yield topic[1]


def _add_by_place(committee: Committee, papers: list[tuple[Path, Document]]) -> None:
    """A paper is the reviewer's whom its folder or file is named for."""
    top = Path(os.path.commonpath([path.parent for path, _ in papers])) if papers else Path()
    for path, paper in papers:
        places = path.with_suffix("").relative_to(top).parts
        member = committee.find(*places[:1], top.name, *places[1:-1])
        member = member or committee.add({"name": places[0].replace("_", " ")}, paper.id)
        member.papers.append(paper)


def _getter(fields: Mapping[str, Any]) -> Callable[[Sequence[str]], str]:
    """The first filled one of some fields, however its name is spelled."""
    keyed = {column_key(name).lstrip("#") or "#": value for name, value in fields.items()}
    return lambda names: str(next(filter(None, map(keyed.get, map(column_key, names))), "")).strip()


def _key(name: str) -> str:
    return name.casefold() if "@" in name or name.startswith("~") else name_key(plain_id(name))


def _load(cell: str, where: str, default: int | None) -> int | None:
    if not cell:
        return default
    if (load := as_number(cell)) is None or not 0 <= load < 10**6 or load % 1:
        raise InputError(f"{where} has the load {cell!r}. Give a whole number of papers.")
    return int(load)
