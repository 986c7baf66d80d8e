"""The `conspect` command: its subcommands, and how errors end it."""

from __future__ import annotations

import atexit
import gc
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import Annotated

import typer

from conspect.cli.commands import add_options
from conspect.cli.printing import note
from conspect.cli.root import SECTIONS, Root, learn_app, respelled
from conspect.errors import ConspectError

COLLECT_EVERY = 100_000  # allocations; at Python's 700, collecting takes a fifth of a command

_COMMANDS = {module: names.split() for part in SECTIONS.values() for module, names in part.items()}
_GROUPS = ("feedback", "words", "peers")  # modules whose commands lie under their own name


def application(command: str = "") -> typer.Typer:
    """The whole command line or, since that takes a tenth of a second, the part with a command."""
    app = typer.Typer(
        name="conspect",
        cls=Root,
        callback=_root,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={
            "help_option_names": ["-h", "--help"],
            "token_normalize_func": respelled,
        },
    )
    needed = [module for module, commands in _COMMANDS.items() if command in commands]
    if needed in ([], ["learning"]):  # several modules add to `learn` and `evaluate`
        from conspect.cli import learning  # noqa: F401
        from conspect.cli.evaluation import evaluate_app

        app.add_typer(learn_app, name="learn")
        app.add_typer(evaluate_app, name="evaluate")
        needed = [module for module in _COMMANDS if module != "learning"]
    for module in needed:
        group = module if module in _GROUPS else None
        app.add_typer(import_module(f"conspect.cli.{module}").app, name=group)
    if command not in ("--help", "-h", "--version"):
        add_options(app)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"conspect {version('conspect')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Read a folder of documents once; then search, sort and mine it on your own machine."""


def main(arguments: Sequence[str] | None = None) -> None:
    """Run the command. It exits 1 with one line for an error that the user can mend."""
    if owns_process := arguments is None:
        gc.set_threshold(COLLECT_EVERY)
        atexit.register(gc.freeze)  # spares a last walk over objects that are about to go
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "20")  # idle threads spin 2**26 cycles
        arguments = sys.argv[1:]
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="replace")
    if sys.stderr.isatty():
        logging.basicConfig(format="%(message)s")
        logging.getLogger("conspect").setLevel(logging.INFO)
    try:
        app = application(*arguments[:1])
        if owns_process:
            gc.freeze()  # the modules stay, so no collection need walk them
        app(arguments, prog_name="conspect")
    except (ConspectError, OSError, UnicodeEncodeError) as error:
        note(f"error: {' '.join(str(error).split())}")
        sys.exit(1)
    except MemoryError:
        note("error: there is not enough memory. Use fewer documents, or fewer --jobs.")
        sys.exit(1)
