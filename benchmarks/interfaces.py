"""Every command through the command line, Python and HTTP, on a collection and ten times as much.

The collections are files drawn from a folder of real text (see corpus.py), and models learn from
the openings of DATA's muc4/, entities/ and relations/. "First" is the first Python call, which also
pays for whatever the library computes once and keeps. A command's time includes starting Python.
Growth is the larger collection's time over the smaller one's. `serve` is the HTTP column, and `mcp`
makes the same calls.
"""

import argparse
import random
import shutil
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import httpx
from interface_tasks import PEER, Task, tasks
from measuring import CONSPECT, best_of, print_table, process, seconds
from typer.main import get_command

from conspect import Library
from conspect.cli.main import application
from conspect.server.running import Server

MOST_FILE_WORDS = 1500
REPEATED_SECONDS = 0.5  # a call quicker than this is timed twice more, a slower one once


def request(client: httpx.Client, task: Task) -> None:
    for route, sent in task.requests:
        method, path = route.split()
        given = {"params" if method == "GET" else "json": sent or None}
        client.request(method, f"/api/{path}", **given).raise_for_status()


def time_task(task: Task, library: Library, client: httpx.Client) -> list[float | None]:
    """The first call, a later call, the requests and the commands."""
    first = seconds(task.call, library)
    times = 2 if first < REPEATED_SECONDS else 1
    apart = ["--library", library.path] * (task.name != "patterns")
    return [
        first,
        best_of(times, partial(task.call, library)),
        best_of(times, partial(request, client, task)) if task.requests else None,
        sum(
            process(*CONSPECT, *command, *apart, typed=PEER.token).seconds
            for command in task.commands
        ),
    ]


def untimed(every: list[Task]) -> Iterator[str]:
    """The commands and subcommands that no task runs."""
    timed = {("serve",), ("mcp",)}
    timed |= {tuple(command[:n]) for task in every for command in task.commands for n in (1, 2)}
    for name, command in get_command(application()).commands.items():
        paths = [(name, below) for below in getattr(command, "commands", ())] or [(name,)]
        yield from (" ".join(path) for path in paths if path not in timed)


def measure(files: list[Path], data: Path, work: Path, only: list[str]) -> dict[str, list]:
    (source := work / "texts").mkdir(parents=True)
    for number, file in enumerate(files):
        shutil.copy(file, source / f"{number}-{file.name}")
    with Library(work / "library") as library:
        times = {"index": [seconds(library.index, source), None, None, None]}
        every = tasks(library, source, data)
        if missing := sorted(untimed(every)):
            raise SystemExit(f"no task times {', '.join(missing)}")
        with (
            Server(library).in_background() as server,
            httpx.Client(base_url=server.url, timeout=600, trust_env=False) as client,
        ):
            client.headers["Authorization"] = f"Bearer {server.owner_token}"
            for task in every:
                if not only or task.commands[0][0] in only:
                    times[task.name] = time_task(task, library, client)
    return times


def cells(small: list[float | None], large: list[float | None]) -> Iterator[str]:
    for less, more in zip(small, large, strict=True):
        yield f"{less * 1000:,.0f} → {more * 1000:,.0f} ({more / less:.1f}x)" if less else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("data", type=Path)
    parser.add_argument("--files", type=int, default=25, help="in the smaller collection")
    parser.add_argument("--seed", type=int, default=0, help="another one draws other files")
    parser.add_argument("--only", nargs="+", default=[], help="the commands to time")
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.corpus.rglob("*") if path.is_file())
    words = {path: len(path.read_text().split()) for path in paths}
    usable = [path for path in paths if 100 < words[path] < MOST_FILE_WORDS]
    files = random.Random(arguments.seed).sample(usable, 10 * arguments.files)
    collections = [files[: arguments.files], files]
    print(" and ".join(f"{sum(map(words.get, some)):,}" for some in collections), "words\n")
    with tempfile.TemporaryDirectory() as work:
        small, large = (
            measure(some, arguments.data, Path(work, str(len(some))), arguments.only)
            for some in collections
        )
    header = ["Milliseconds", "First", "Python", "HTTP", "Command"]
    print_table(header, ([name, *cells(small[name], large[name])] for name in small))


if __name__ == "__main__":
    main()
