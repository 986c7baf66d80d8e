"""Commands that register other libraries."""

from __future__ import annotations

import sys
from typing import Annotated

import typer

from conspect.cli.common import CsvOption, JsonOption, LibraryOption, emit, note, open_library

app = typer.Typer(help="Register the other libraries that --peers asks.", no_args_is_help=True)

NameArgument = Annotated[str, typer.Argument(help="What hits from this peer will be marked with.")]


@app.command()
def add(
    name: NameArgument,
    url: Annotated[str, typer.Argument(help="Where it is served: https://HOST:PORT.")],
    library: LibraryOption = None,
    json: JsonOption = False,
) -> None:
    """Register a peer. Its token is read from standard input, or asked for."""
    token = (
        typer.prompt("Token", hide_input=True, err=True)
        if sys.stdin.isatty()
        else sys.stdin.readline()
    )
    with open_library(library) as opened:
        opened.add_peer(name, url, token)
        emit(
            [peer for peer in opened.peers() if peer.name == name],
            json=json,
            fields=("name", "url"),
        )


@app.command("list")
def list_peers(
    library: LibraryOption = None, json: JsonOption = False, csv: CsvOption = False
) -> None:
    """List the peers, and how useful each has been."""
    with open_library(library) as opened:
        emit(opened.peers(), json=json, csv=csv, empty="No peers. See `conspect peers add`.")


@app.command()
def remove(name: NameArgument, library: LibraryOption = None, json: JsonOption = False) -> None:
    """Forget a peer and its token."""
    with open_library(library) as opened:
        opened.remove_peer(name)
    emit([{"removed": name}], json=json, render=lambda _: note(f"Removed {name}."))


@app.command()
def rate(
    name: NameArgument,
    helpful: Annotated[bool, typer.Option("--helpful/--not-helpful")] = True,
    library: LibraryOption = None,
) -> None:
    """Note that one of a peer's hits helped, or did not."""
    with open_library(library) as opened:
        opened.rate_peer(name, helpful=helpful)
