"""The `conspect` command: its subcommands, and how errors end it."""

from __future__ import annotations

import atexit
import gc
import io
import logging
import sys
from collections.abc import Sequence
from typing import Annotated

import typer

from conspect.cli import (
    analysis,
    categorizing,
    clustering,
    concepts,
    extraction,
    feedback,
    holding,
    learning,  # noqa: F401 - adds its commands to `learn` and `evaluate`
    peering,
    review,
    searching,
    serving,
    teaching,
    words,
)
from conspect.cli.common import learn_app, note
from conspect.cli.evaluation import evaluate_app
from conspect.cli.root import Root, respelled
from conspect.errors import ConspectError

COLLECT_EVERY = 100_000  # allocations; at Python's 700, collecting takes a fifth of a command

app = typer.Typer(
    name="conspect",
    cls=Root,
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "token_normalize_func": respelled},
)
app.add_typer(holding.app)
app.add_typer(searching.app)
app.add_typer(feedback.app, name="feedback")
app.add_typer(teaching.app)
app.add_typer(analysis.app)
app.add_typer(clustering.app)
app.add_typer(categorizing.app)
app.add_typer(extraction.app)
app.add_typer(review.app)
app.add_typer(concepts.app)
app.add_typer(words.app, name="words")
app.add_typer(peering.app, name="peers")
app.add_typer(serving.app)
app.add_typer(learn_app, name="learn")
app.add_typer(evaluate_app, name="evaluate")


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"conspect {version('conspect')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Read a folder of documents once; then search, sort and mine it on your own machine."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. It exits 1 with one line for an error that the user can mend."""
    if arguments is None:  # the process is ours
        gc.set_threshold(COLLECT_EVERY)
        atexit.register(gc.freeze)  # spares a last walk over objects that are about to go
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if sys.stderr.isatty():
        logging.basicConfig(format="%(message)s")
        logging.getLogger("conspect").setLevel(logging.INFO)
    try:
        app(arguments, prog_name="conspect")
    except (ConspectError, OSError, UnicodeEncodeError) as error:
        note(f"error: {' '.join(str(error).split())}")
        sys.exit(1)
