"""What all commands share: options, opening the library, progress, and printing."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any, TypeVar

import typer

from conspect.library import Library
from conspect.output.encoding import to_json
from conspect.output.tables import as_row, write_csv
from conspect.output.terminal import safe as safe
from conspect.records import Progress, Skipped

if TYPE_CHECKING:
    from rich.console import Console

Item = TypeVar("Item")

LibraryOption = Annotated[
    Path | None,
    typer.Option(
        "--library",
        metavar="DIR",
        help="The library's folder. Else CONSPECT_LIBRARY, else the nearest .conspect.",
    ),
]
JsonOption = Annotated[bool, typer.Option("--json", help="Print JSON Lines.")]
CsvOption = Annotated[bool, typer.Option("--csv", help="Print CSV.")]
JobsOption = Annotated[
    int | None, typer.Option("--jobs", min=1, help="Worker processes. Default: one a core.")
]
FastOption = Annotated[bool, typer.Option("--fast", help="Use no downloaded model.")]
TextColumnOption = Annotated[
    str | None, typer.Option("--text-column", help="The column that holds each row's text.")
]
IdColumnOption = Annotated[
    str | None, typer.Option("--id-column", help="The column that identifies each row.")
]


WIDEST = 110  # columns; longer lines of prose are hard to read


def note(message: str) -> None:
    """Tell the user something on standard error."""
    print(safe(message), file=sys.stderr)


def counted(number: int, noun: str) -> str:
    """A number with its noun: "1 passage", "1,200 passages"."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def note_skipped(skipped: Skipped) -> None:
    """Tell the user of a file that could not be read."""
    note(str(skipped))


@cache
def _console(stream: Any) -> Console:
    from rich.console import Console

    made = Console(file=stream, markup=False, highlight=False, emoji=False)
    made.width = min(made.width, WIDEST) if made.is_terminal else WIDEST
    return made


def console() -> Console:
    """Standard output, with Rich's markup off. Pass users' text through `safe` first."""
    return _console(sys.stdout)


@contextmanager
def progress_bars() -> Iterator[Progress]:
    """A listener that draws a bar for each stage on a terminal, and elsewhere stays silent."""
    bars: Any = None
    tasks: dict[str, int] = {}

    def report(stage: str, done: int, total: int | None) -> None:
        nonlocal bars
        finished = total is not None and done >= total
        if not sys.stderr.isatty() or (finished and stage not in tasks):
            return
        if not tasks:
            bars = _start_bars()
        if stage not in tasks:
            tasks[stage] = bars.add_task(stage)
        bars.update(tasks[stage], completed=done, total=total)
        if finished:
            bars.remove_task(tasks.pop(stage))
            if not tasks:
                bars.stop()

    try:
        yield report
    finally:
        if tasks:
            bars.stop()


def _start_bars() -> Any:
    from rich import progress

    bars = progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TimeRemainingColumn(),
        console=_console(sys.stderr),
        transient=True,
        redirect_stdout=sys.stdout.isatty(),
    )
    bars.start()
    return bars


@contextmanager
def open_library(
    path: Path | None, jobs: int | None = None, scheduler: str | None = None
) -> Iterator[Library]:
    """The library that the options name, showing its progress. It need not exist yet."""
    with (
        progress_bars() as progress,
        Library(path, jobs=jobs, scheduler=scheduler, progress=progress) as library,
    ):
        yield library


def print_json(item: Any) -> None:
    """Print a dataclass or mapping as one line of JSON."""
    line = to_json(item).decode()
    if not line.isascii():  # JSON leaves these raw, but terminals and line readers act on them
        line = re.sub(r"[\x7f-\x9f\u2028\u2029]", lambda found: f"\\u{ord(found[0]):04x}", line)
    sys.stdout.write(line + "\n")


def print_table(items: Iterable[Any], fields: Sequence[str] = ()) -> None:
    """Print dataclasses or mappings as a plain table: the given fields, or all."""
    from rich import box
    from rich.table import Table

    rows = [as_row(item) for item in items]
    if not rows:
        return
    names = fields or list(rows[0])
    table = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for name in names:
        number = isinstance(rows[0][name], int | float) and not isinstance(rows[0][name], bool)
        label = safe(name.replace("_", " "))
        table.add_column(label, justify="right" if number else "left", overflow="fold")
    for row in rows:
        table.add_row(*(safe(_shown(row[name])) for name in names))
    console().print(table)


def emit(
    items: Iterable[Item],
    *,
    json: bool = False,
    csv: bool = False,
    render: Callable[[Item], None] | None = None,
    fields: Sequence[str] = (),
    empty: str | None = None,
) -> None:
    """Print results as JSON Lines, as CSV, each through `render`, or as a table of `fields`.

    `empty` is the note for when there are none.
    """
    if json and csv:
        raise typer.BadParameter("give --json or --csv, not both.")
    if empty and not (items := list(items)):
        note(empty)
    if csv:
        write_csv(sys.stdout, items)
    elif each := print_json if json else render:
        for item in items:
            each(item)
    else:
        print_table(items, fields)


def _shown(value: Any) -> str:
    if isinstance(value, bool):
        return "yes" if value else ""
    if isinstance(value, float):
        return f"{value:.3f}"
    if isinstance(value, list | tuple):
        return ", ".join(map(_shown, value))
    return "" if value is None else str(value)
