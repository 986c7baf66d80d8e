"""A document as a conference sees it: its number, authors and decision, from any system's export.

A paper's document id is its own number: EasyChair's `#`, CMT's `Paper ID`, OpenReview's `number`,
and HotCRP's `ID` or `pid`. The export's other columns are its metadata.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import zip_longest
from typing import Any, Literal, NamedTuple
from unicodedata import normalize

from conspect.language.languages import unaccented
from conspect.language.markup import WORD
from conspect.reading.tables.sheets import Table, column_key
from conspect.reading.values import plain_id
from conspect.records import Document
from conspect.sorting.results import by_number

System = Literal["easychair", "cmt", "openreview", "hotcrp"]

AUTHOR_TABLE = ("submission #", "paper", "first name", "last name", "first", "last", "email")
"""The header of EasyChair's and HotCRP's tables that have a row for each author of each paper."""

_MARKS: dict[System, tuple[str, ...]] = {  # fields that only one system's exports have
    "cmt": ("author emails", "primary contact author email", "primary subject area"),
    "openreview": ("forum", "authorids"),
    "easychair": ("notified", "reviews sent", "form fields", "deleted?"),
    "hotcrp": ("pc_conflicts", "submitted_at", "# reviews"),
}
_EMAIL = re.compile(r"[^\s<>(),;*]+@[^\s<>(),;*]+")
_AFFILIATION = re.compile(r"\((.*)\)")
_OUTSIDE_BRACKETS = r"(?![^()]*(?:\([^()]*\)[^()]*)*\))"
_ACCEPTED = re.compile(r"accept|^(?:oral|poster|spotlight|talk)\b", re.IGNORECASE)
_NOT_ACCEPTED = re.compile(r"reject|\b(?:not|un) ?accept", re.IGNORECASE)


class Author(NamedTuple):
    """`profile` is an OpenReview id, such as `~Ada_Lovelace1`. What the export lacks is empty."""

    name: str
    email: str = ""
    affiliation: str = ""
    profile: str = ""


@dataclass(frozen=True, slots=True)
class Paper:
    """`forum` is OpenReview's id of the paper. `speaker` is a column's, or the first author."""

    id: str
    title: str
    authors: tuple[Author, ...]
    speaker: str
    accepted: bool
    system: System | None
    forum: str


def papers_of(
    documents: Iterable[Document], authors: Mapping[str, Sequence[Author]] | None = None
) -> list[Paper]:
    """The papers in the order of their numbers. `authors` come from a table of authors."""
    papers = (
        _paper(document, (authors or {}).get(plain_id(document.id), ())) for document in documents
    )
    return sorted(papers, key=lambda paper: by_number(paper.id))


def person_key(name: str) -> str:
    """A name without the accents, case, marks and order of words that exports vary."""
    return " ".join(sorted(WORD.findall(unaccented(name.casefold()))))


def authors_in(table: Table) -> dict[str, list[Author]]:
    """The authors by each paper's `plain_id`, if the table has a row for each author of each."""
    paper, last = (
        table.find("submission #", "paper"),
        table.find("last name", "last", "family_name"),
    )
    authors = defaultdict(list)
    if paper is not None and last is not None and table.find("abstract") is None:
        for row in table.rows:
            authors[plain_id(row[paper])].append(
                _author(dict(zip(table.columns, row, strict=False)))
            )
    return dict(authors)


def _paper(document: Document, listed: Sequence[Author]) -> Paper:
    fields = _keyed(document.metadata)
    authors = tuple(listed or _authors(fields))
    decision = normalize("NFKC", str(_first(fields, "decision", "status")))
    speaker = _first(fields, "speaker", "presenter", "presenting author")
    systems = (name for name, marks in _MARKS.items() if fields.keys() & map(column_key, marks))
    return Paper(
        id=document.id,
        title=document.title,
        authors=authors,
        speaker=_author(speaker).name or (authors[0].name if authors else ""),
        accepted=bool(_ACCEPTED.search(decision)) and not _NOT_ACCEPTED.search(decision),
        system=next(systems, None),
        forum=str(_first(fields, "forum")).rpartition("id=")[2],
    )


def _authors(fields: Mapping[str, Any]) -> Iterable[Author]:
    """CMT and OpenReview list addresses apart from names, in the same order."""
    named = _listed(_first(fields, "authors", "author names", "author"))
    addresses = _listed(_first(fields, "author emails", "authorids"))
    for written, address in zip_longest(named, map(str, addresses), fillvalue=""):
        author, email = _author(written), _EMAIL.search(address)
        yield author._replace(
            email=email[0].lower() if email else author.email,
            profile=address if address.startswith("~") else "",
        )


def _listed(value: Any) -> list[Any]:
    """People in one cell. Commas part them only where nothing stronger does."""
    if isinstance(value, list):
        return value
    text = str(value)
    for separator in (r"[;|\n]", r",? and |,| & "):
        if len(parts := re.split(f"(?:{separator}){_OUTSIDE_BRACKETS}", text)) > 1:
            break
    return [part.strip() for part in parts if part.strip()]


def _author(written: Any) -> Author:
    """From fields, or from text such as `Ada Lovelace (Analytical Society)* <ada@example.org>`."""
    if isinstance(written, dict):
        fields = _keyed(written)
        given = _first(fields, "first name", "first", "given name")
        family = _first(fields, "last name", "last", "family name")
        return Author(
            str(_first(fields, "name", "full name") or f"{given} {family}").strip(),
            str(_first(fields, "email")).lower(),
            str(_first(fields, "affiliation", "organization")),
        )
    email = _EMAIL.search(text := str(written))
    text = re.sub(r"[<>*]", "", _EMAIL.sub("", text))
    affiliation = _AFFILIATION.search(text)
    return Author(
        " ".join(_AFFILIATION.sub("", text).split()),
        email[0].lower() if email else "",
        affiliation[1].strip() if affiliation else "",
    )


def _keyed(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {column_key(name): value for name, value in fields.items()}


def _first(fields: Mapping[str, Any], *names: str) -> Any:
    return next((value for name in names if (value := fields.get(column_key(name)))), "")
