"""Sort: from uploaded submissions, through desk checks and tracks, to a programme."""

from __future__ import annotations

from collections import Counter
from itertools import islice
from textwrap import shorten
from typing import Any, Literal

from fastapi import APIRouter, Response

from conspect.library import Library
from conspect.server.context import Editor, RequestContext
from conspect.server.prose import Prose
from conspect.server.rendering import paged, render
from conspect.server.submissions import Of
from conspect.sorting.results import Categorized, by_number, expected_errors, unsure_pile

router = APIRouter(prefix="/sort")

Show = Literal["", "mine", "unsure", "moved"]

_ROWS, _FILES = 30, 10  # on a page
_SAMPLED = 500  # documents whose columns are offered
_NAME = 90  # characters of an untitled document that stand for its title
_OPENING = 3_000  # characters of a document that are shown to judge it by


@router.get("")
def set_up(context: Editor, of: Of = "submissions", page: int = 1) -> Response:
    """The documents and their files, and the categories' names or examples."""
    library = context.site.library_of(of)
    files, setup = library.submissions(), library.last_sorted()
    examples = [file for file in files if file.role == "examples"]
    papers = [file for file in files if file.role != "examples" and of == "submissions"]
    sample = islice(library.export(), _SAMPLED)
    papers.sort(key=lambda file: (file.role != "needs_columns", not file.columns))
    return render(
        context.request,
        "sort/set-up.html",
        of=of,
        documents=library.status().documents,
        files=paged(papers, page, _FILES),
        latest=library.last_submitted() if of == "submissions" else None,
        setup=setup,
        names="\n".join(": ".join(filter(None, pair)) for pair in setup.names.items()),
        examples=examples,
        example_columns=list(dict.fromkeys(name for file in examples for name in file.columns)),
        own_columns=list(dict.fromkeys(name for each in sample for name in each.metadata)),
    )


@router.get("/checks")
def checks(context: Editor, of: Of = "submissions") -> Response:
    """Resubmissions and placeholders."""
    library = context.site.library_of(of)
    job, flags = context.page_job(
        "Checking",
        (of, library.revision),
        lambda it: context.site.library_of(of, it).desk_check(),
    )
    ids = {id for flag in flags or [] for id in flag.documents}
    texts = {id: library.show(id).text[:_OPENING] for id in ids}
    return render(context.request, "sort/checks.html", of=of, job=job, flags=flags, texts=texts)


@router.get("/unsure")
def unsure(context: Editor, of: Of = "submissions", document: str = "") -> Response:
    """The unsure pile, one document at a time."""
    library, answers, shared = _sorting(context, of)
    if not answers:
        return render(context.request, "sort/waiting.html", **shared)
    pile = unsure_pile(answers)
    top = next((each for each in answers if each.document == document), pile[0] if pile else None)
    shown = top and library.show(top.document)
    later = pile[pile.index(top) + 1 :] if top in pile else []
    return render(
        context.request,
        "sort/unsure.html",
        unsure=pile,
        top=top,
        prose=shown and Prose(shown.id, shown.text[:_OPENING], headings=shown.headings),
        following=later[0] if later else None,
        **shared,
    )


@router.get("/table")
def table(
    context: Editor,
    of: Of = "submissions",
    category: str = "",
    show: Show = "",
    q: str = "",
    page: int = 1,
) -> Response:
    """All answers in the order of the papers' numbers, to search and filter."""
    library, answers, shared = _sorting(context, of)
    if not answers:
        return render(context.request, "sort/waiting.html", **shared)
    views = {
        "": answers,
        "mine": [each for each in answers if each.document in shared["decided"]],
        "unsure": [each for each in answers if each.unsure],
        "moved": [each for each in answers if each.moved_from],
    }
    found = _matching(library, q)
    chosen = [it for it in views[show] if category in ("", it.category) and it.document in found]
    rows = paged(sorted(chosen, key=lambda each: by_number(each.document)), page, _ROWS)
    return render(
        context.request,
        "sort/table.html",
        category=category,
        show=show,
        q=q,
        sizes={name: len(listed) for name, listed in views.items()},
        rows=rows,
        names={each.document: each.title or _first_words(library, each) for each in rows.items},
        **shared,
    )


@router.get("/programme")
def programme(context: Editor, of: Of = "submissions") -> Response:
    """The sessions, to plan and to edit."""
    library, job, sessions = context.site.library_of(of), None, None
    if planned := library.last_planned():
        job, sessions = context.page_job(
            "Planning",
            (of, planned.revision),
            lambda it: context.site.library_of(of, it).programme(),
            lasting=False,
        )
    where = planned.where if planned else []
    return render(
        context.request, "sort/programme.html", of=of, job=job, sessions=sessions, where=where
    )


def _sorting(context: RequestContext, of: Of) -> tuple[Library, list[Categorized], dict[str, Any]]:
    """The stored table, once any new documents are in it, and what its pages all show."""
    library, job = context.site.library_of(of), None
    if (answers := (last := library.last_sorted()).answers) is None and library.categories():
        job, answers = context.page_job(
            "Sorting",
            of,
            lambda it: context.site.library_of(of, it).categorize(keep=True),
            lasting=False,
        )
    answers, categories, decisions = answers or [], library.categories(), library.corrections()
    given = {each.document for each in answers if each.given}
    shared = {
        "of": of,
        "job": job,
        "categories": categories,
        "counts": Counter(answer.category for answer in answers),
        "errors": round(expected_errors(answers)),
        "moved": sum(bool(answer.moved_from) for answer in answers),
        "unlearned": last.unlearned,
        "decided": [id for id in decisions if id in given],
        "waiting": Counter(name for id, name in decisions.items() if id not in given),
    }
    return library, answers, shared


def _matching(library: Library, query: str) -> set[str]:
    """The document with this number, or else those that hold each of these words anywhere."""
    ids, words = {each.id for each in library.list_documents()}, query.casefold().split()
    if not words or query.strip("# ") in ids:
        return {query.strip("# ")} if words else ids
    texts = (
        (each.id, f"{each.id} {each.title} {each.text} {[*each.metadata.values()]}".casefold())
        for each in library.export()
    )
    return {id for id, text in texts if all(word in text for word in words)}


def _first_words(library: Library, answer: Categorized) -> str:
    opening = library.show(answer.document).text[:_OPENING]
    return shorten(opening.strip().partition("\n\n")[0], _NAME, placeholder="…")
