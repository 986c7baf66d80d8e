"""Commands that fill a library, empty it, and tell what it holds."""

from __future__ import annotations

from functools import partial
from typing import Annotated, Any

import typer

from conspect.api.documents import DocumentVerbs
from conspect.cli.commands import Commands, Group
from conspect.cli.options import JobsOption, LibraryOption, Output, TableOutput
from conspect.cli.printing import FINISH_EMBEDDING, Printer, note, note_skipped, print_json, say
from conspect.cli.progress import BARS
from conspect.errors import ConspectError, DamageError
from conspect.indexing.results import IndexReport, Listed, Status
from conspect.output.encoding import EXPORTED, exported
from conspect.output.terminal import counted, safe
from conspect.records import Passage

app = Commands()


def _distributed(
    jobs: JobsOption = None,
    scheduler: Annotated[
        str | None, typer.Option(metavar="ADDRESS", help="Work on this Dask cluster.")
    ] = None,
    library: LibraryOption = None,
) -> DocumentVerbs:
    return DocumentVerbs(library, jobs=jobs, scheduler=scheduler, progress=BARS.report)


def _opened(library: LibraryOption = None) -> DocumentVerbs:
    return _distributed(library=library)


Opened = Annotated[DocumentVerbs, Group(_opened)]


@app.verb(DocumentVerbs.index)
def index(
    library: Annotated[DocumentVerbs, Group(_distributed)],
    out: Output,
    sources: list[str],
    watch: Annotated[bool, typer.Option("--watch", help="Keep following the sources.")] = False,
    **options: Any,
) -> None:
    """Read new and changed documents, and drop those that are gone."""
    show = partial(out.emit, render=_print_report)
    show([library.index(sources, **options)])
    if watch:
        note("Watching for changes. Ctrl-C stops.")
        columns = {name: options[name] for name in ("text_column", "id_column")}
        for event in library.watch(sources, **columns):
            if isinstance(event, ConspectError):
                note(f"error: {event}")
            else:
                show([event])


@app.verb(DocumentVerbs.remove)
def remove(library: Opened, out: Output, documents: list[str]) -> None:
    """Drop documents from the library. Their files are not touched."""
    _print_changed("removed", library.remove(documents), out.json)


@app.verb(DocumentVerbs.hide)
def hide(
    library: Opened,
    out: Output,
    documents: list[str],
    undo: Annotated[bool, typer.Option("--undo", help="Let learners see them again.")] = False,
) -> None:
    """Keep documents, such as answer keys, from learners who use the server."""
    ids = library.unhide(documents) if undo else library.hide(documents)
    _print_changed("shown" if undo else "hidden", ids, out.json)


@app.verb(DocumentVerbs.status)
def status(
    library: Opened,
    out: TableOutput,
    listing: Annotated[bool, typer.Option("--list", help="List the documents.")] = False,
) -> None:
    """Tell the library's size, and the files that it could not read."""
    if listing:
        out.emit(library.list_documents(), Listed, empty="The library is empty.")
    else:
        out.emit([library.status()], render=_print_status)


@app.verb(DocumentVerbs.check)
def check(library: Opened, out: Output) -> None:
    """Read the whole library for damage, and exit 1 if there is any."""
    health = library.check()
    if out.json:
        print_json(health)
    if health.rebuilt:
        note("The derived arrays were damaged, and have been rebuilt. Nothing was lost.")
    if not health.ok:
        others = len(health.problems) - 1
        raise DamageError(health.problems[0] + (f" (--json lists {others} more.)" * bool(others)))
    if not out.json:
        say("The library is sound.")


@app.verb(DocumentVerbs.show)
def show(
    library: Opened,
    out: TableOutput,
    document: str,
    passages: Annotated[bool, typer.Option("--passages", help="List its passages.")] = False,
) -> None:
    """Print a document as the library holds it."""
    if passages:
        fields = ("start", "heading", "page", "text")
        out.emit(library.passages(document), Passage, fields=fields)
    else:
        out.emit([exported(library.show(document))], render=_print_document)


@app.verb(DocumentVerbs.export)
def export(library: Opened, out: TableOutput) -> None:
    """Print every document, as JSON Lines unless --csv is given."""
    Printer(json=not out.csv, csv=out.csv).emit(map(exported, library.export()), EXPORTED)


def _print_report(report: IndexReport) -> None:
    """Print one run's counts, after a note on each file that it skipped."""
    for skipped in report.skipped:
        note_skipped(skipped)
    for id in report.hidden:
        note(f"hidden from learners, since it holds or came with hidden text: {id}")
    if report.hidden:
        note("`conspect hide --undo DOCUMENT` shows one.")
    for said in report.notes:
        note(said)
    moved = f" ({report.moved} moved or renamed)" if report.moved else ""
    print(
        f"{report.added} added, {report.updated} updated, {report.removed} removed, "
        f"{report.unchanged} unchanged, {len(report.skipped)} skipped{moved}",
        flush=True,
    )


def _print_changed(change: str, ids: list[str], json: bool) -> None:
    if json:
        print_json({change: len(ids), "documents": ids})
    else:
        say("\n".join(f"{change} {id}" for id in ids))


def _print_document(document: dict[str, Any]) -> None:
    about = {"id": document["id"], "title": document["title"]}
    for name, value in (*about.items(), *document["metadata"].items()):
        if value != "":
            say(f"{name}: {value}")
    print(f"\n{safe(document['text'])}")


def _print_status(status: Status) -> None:
    say(f"{status.library} ({status.bytes / 1e6:.1f} MB)")
    held = counted(status.documents, "document"), counted(status.passages, "passage")
    print(*held, f"{status.hidden:,} hidden", sep=", ")
    revision = f", revision {status.model_revision[:7]}" if status.model_revision else ""
    say(f"embeddings: {status.model or 'none (`conspect index --embed` adds them)'}{revision}")
    if status.embedded < 1:
        print(f"{status.embedded:.0%} of the passages are embedded. {FINISH_EMBEDDING}")
    for skipped in status.skipped:
        say(str(skipped))
