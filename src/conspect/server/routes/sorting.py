"""Routes that group documents, and sort them into a user's own categories."""

from __future__ import annotations

from typing import Annotated, Any

from fastapi import Response, UploadFile
from pydantic import Field

from conspect.errors import InputError
from conspect.library import Library
from conspect.records import Columns
from conspect.server.context import Editor, Reader
from conspect.server.routes.models import kept_model, model_place
from conspect.server.routes.router import Routes
from conspect.server.routes.shapes import AS_JOB, Files, Label, TableFormat, Text, as_file, written
from conspect.server.submissions import Of, examples_folder, uploaded_examples
from conspect.sorting.results import (
    Categorized,
    CategoryScores,
    Cluster,
    ClusterScores,
    Duplicates,
    LearnedCategories,
    Pattern,
    Placed,
    Point,
)

router = Routes(tags=["Sorting"])

Names = Annotated[
    str | list[Text] | dict[Label, str],
    Field(description="A list, a map to descriptions, or lines of `name: description`."),
]


router.delegate("GET", "/cluster", Library.cluster, job="Grouping")


@router.verb("GET", "/map", Library.cluster, responses=AS_JOB, name="map")
async def cluster_map(context: Reader, **options: Any) -> list[Point]:
    """A place on a plane for each document of those clusters."""
    return await context.job("Mapping", lambda it: it.map(it.cluster(**options)))


@router.verb("POST", "/learn/clusters", Library.cluster, responses=AS_JOB)
async def learn_clusters(context: Editor, **options: Any) -> list[Cluster]:
    """Cluster the library, and keep the clusters for `place`."""
    return await context.job(
        "Grouping", lambda it: it.cluster(save=model_place(it, "clusters"), **options), writes=True
    )


@router.verb("GET", "/place", Library.place, responses=AS_JOB)
async def place(context: Editor, of: Of = "library", **options: Any) -> list[Placed]:
    """Put each document into one of the kept clusters."""
    using = kept_model(context.library, "clusters")
    return await context.job_on(of, "Placing", lambda it: it.place(using=using, **options))


@router.verb("GET", "/duplicates", Library.duplicates, responses=AS_JOB)
async def duplicates(context: Editor, of: Of = "library", **options: Any) -> list[Duplicates]:
    """Groups of documents that share at least `threshold` of their wording."""
    return await context.job_on(of, "Comparing", lambda it: it.duplicates(**options))


@router.verb("FORM", "/examples")
def add_examples(
    context: Editor,
    files: Annotated[
        list[UploadFile], Field(description="A folder for each category, or a labelled table.")
    ],
    of: Of = "library",
    replace: Annotated[bool, Field(description="Overwrite files of the same names.")] = False,
    skip_existing: Annotated[bool, Field(description="Keep those, and add new files.")] = False,
) -> None:
    """Upload examples of the categories, for `categorize` to learn from."""
    sent = Files(files=files, replace=replace, skip_existing=skip_existing)
    sent.keep_in(examples_folder(context.site.library_of(of)))


@router.verb("DELETE", "/examples", Library.clear_examples)
def clear_examples(context: Editor, of: Of = "library") -> None:
    """Delete the uploaded examples. The names stay, for the next sorting."""
    context.site.library_of(of).clear_examples()


@router.verb("POST", "/categorize", Library.categorize, responses=AS_JOB)
async def categorize(
    context: Editor,
    of: Of = "library",
    names: Names = "",
    text_column: Annotated[Label | None, Field(description="The examples' text column.")] = None,
    again: Annotated[
        bool, Field(description="Repeat the last run, with the corrections since.")
    ] = False,
    **options: Any,
) -> list[Categorized]:
    """A category for each document, learned from names, uploaded examples and corrections."""

    def sort(library: Library) -> list[Categorized]:
        if again or options["keep"]:
            return library.categorize(**options)
        examples, listed = uploaded_examples(library), _listed(names)
        if not (examples or listed or options["known_column"]):
            raise InputError("there are no categories yet. Name two or more, or give examples.")
        columns = Columns(text_column)
        return library.categorize(examples=examples, names=listed, columns=columns, **options)

    return await context.job_on(of, "Sorting", sort)


@router.verb("GET", "/categorize/table", **as_file("csv", "xlsx"))
async def categorize_table(
    context: Editor, of: Of = "library", format: TableFormat = "csv"
) -> Response:
    """The stored table and the corrections since, after the columns of any uploaded table."""

    def table(library: Library) -> Response:
        return written(f"sorted.{format}", lambda to: library.categorize(keep=True, output=to))

    return await context.job_on(of, "Sorting", table, patient=True)


@router.verb("POST", "/categories/rename", Library.rename_category)
def rename_category(context: Editor, of: Of = "library", **options: Any) -> list[str]:
    """Rename a category, or merge it into another. Its decisions follow."""
    return context.site.library_of(of).rename_category(**options)


@router.verb("POST", "/correct", Library.correct)
def correct(
    context: Editor, document: str, category: Annotated[Text | None, Field()], of: Of = "library"
) -> str:
    """Say which category a document is in, or with null take that back."""
    return context.site.library_of(of).correct(document, category)


@router.verb("GET", "/corrections", Library.corrections)
def corrections(context: Editor, of: Of = "library") -> dict[str, str]:
    """The category that `correct` gave each document."""
    return context.site.library_of(of).corrections()


@router.verb("GET", "/categories", Library.categories)
def categories(context: Editor, of: Of = "library") -> list[str]:
    """The categories of the last sorting."""
    return context.site.library_of(of).categories()


@router.verb("POST", "/learn/categories", Library.learn_categories, responses=AS_JOB)
async def learn_categories(
    context: Editor, of: Of = "library", names: Names = "", **options: Any
) -> LearnedCategories:
    """Learn a model of categories from names and uploaded examples, and keep it."""

    def learn(library: Library) -> LearnedCategories:
        examples, output = uploaded_examples(library), model_place(context.library, "categories")
        return library.learn_categories(examples, output=output, names=_listed(names), **options)

    return await context.job_on(of, "Learning", learn, writes=True)


@router.verb("GET", "/patterns", Library.patterns)
def patterns(context: Editor, **options: Any) -> list[Pattern]:
    """The patterns that mark each category, if the kept model's method is `patterns`."""
    return context.library.patterns(kept_model(context.library, "categories"), **options)


@router.verb("GET", "/evaluate/clusters", Library.evaluate_clusters, responses=AS_JOB)
async def evaluate_clusters(
    context: Editor, of: Of = "library", **options: Any
) -> list[ClusterScores]:
    """Score clusterings against the documents' own labels or folders."""
    return await context.job_on(of, "Evaluating", lambda it: it.evaluate_clusters(**options))


@router.verb("GET", "/evaluate/categories", Library.evaluate_categories, responses=AS_JOB)
async def evaluate_categories(
    context: Editor, of: Of = "library", **options: Any
) -> list[CategoryScores]:
    """Cross-validate methods on the uploaded examples."""
    return await context.job_on(
        of, "Evaluating", lambda it: it.evaluate_categories(uploaded_examples(it), **options)
    )


def _listed(names: Names) -> list[str] | dict[str, str] | None:
    """Names in a form that no verb takes for a path."""
    from conspect.sorting.categories.training_set import names_in_text

    return (names_in_text(names) if isinstance(names, str) else names) or None
