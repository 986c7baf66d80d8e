"""Every command through the command line, Python and HTTP, on a collection and ten times as much.

The collections are files drawn from a folder of real text (see corpus.py). "First" is the first
Python call, which also pays for whatever the library computes once and keeps. A command's time
includes starting Python. Growth is the larger collection's time over the smaller one's.
"""

import argparse
import random
import shutil
import tempfile
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import httpx
from measuring import CONSPECT, best_of, print_table, process, seconds

import conspect
from conspect.server.running import Server

QUESTION = "How does the kernel allocate memory for a device?"
NAMES = ["memory management", "networking", "file systems", "device drivers"]
MOST_FILE_WORDS = 1500
Library = conspect.Library


class Task(NamedTuple):
    """One job in its three forms: a call, a command's arguments, and a route with its input."""

    name: str
    call: Callable[[Library], Any]
    command: list[Any]
    route: str = ""
    sent: dict[str, Any] | None = None


def plain(verb: str, route: str | None = None) -> Task:
    name = verb.replace("_", " ")
    route = f"GET {verb.replace('_', '/')}" if route is None else route
    return Task(name, lambda library: getattr(library, verb)(), name.split(), route)


def about(verb: str, field: str, value: str) -> Task:
    task = plain(verb)._replace(call=lambda library: getattr(library, verb)(value))
    return task._replace(command=[*task.command, value], sent={field: value})


def search(ranker: str) -> Task:
    call = partial(Library.search, query=QUESTION, ranker=ranker)
    command, sent = ["search", QUESTION, "--ranker", ranker], {"q": QUESTION, "ranker": ranker}
    return Task(f"search, {ranker}", call, command, "GET search", sent)


def tasks(source: Path, document: str, names: Path) -> list[Task]:
    mark = {"query": QUESTION, "document": document}
    return [
        Task("index, unchanged", lambda library: library.index(source), ["index", source]),
        *map(search, ("auto", "hybrid", "bm25", "poisson", "tfidf", "concept")),
        about("similar", "document", document),
        about("show", "document", document),
        plain("status"),
        plain("check", "POST check"),
        Task("export", lambda library: list(library.export()), ["export"], "GET export"),
        Task("analyze", lambda library: list(library.analyze()), ["analyze", "--json"]),
        *map(plain, ("concepts", "facts", "summarize", "outline", "cluster", "duplicates")),
        about("graph", "concept", "driver"),
        *(about(verb, "word", "driver") for verb in ("words_similar", "words_context")),
        plain("words_groups"),
        Task(
            "categorize",
            partial(Library.categorize, names=NAMES),
            ["categorize", "--names", names],
            "POST categorize",
            {"names": dict.fromkeys(NAMES, "")},
        ),
        Task(
            "extract",
            lambda library: list(library.extract(using="names")),
            ["extract", "--using", "names"],
            "POST extract",
            {"using": ["names"]},
        ),
        Task(
            "feedback",
            partial(Library.feedback, **mark),
            ["feedback", "add", *mark.values()],
            "POST feedback",
            mark,
        ),
    ]


def request(client: httpx.Client, task: Task) -> None:
    method, route = task.route.split()
    sent = {"params" if method == "GET" else "json": task.sent}
    client.request(method, f"/api/{route}", **sent).raise_for_status()


def measure(files: list[Path], work: Path) -> dict[str, list[float | None]]:
    """For each task: the first call, a later call, a request and a command."""
    (source := work / "texts").mkdir(parents=True)
    for number, file in enumerate(files):
        shutil.copy(file, source / f"{number}-{file.name}")
    (names := work / "names.txt").write_text("\n".join(NAMES))
    with Library(work / "library") as library:
        times = {"index": [seconds(library.index, source), None, None, None]}
        with (
            Server(library).in_background() as server,
            httpx.Client(base_url=server.url, timeout=600, trust_env=False) as client,
        ):
            client.headers["Authorization"] = f"Bearer {server.owner_token}"
            for task in tasks(source, library.list_documents()[0].id, names):
                call = partial(task.call, library)
                times[task.name] = [
                    seconds(call),
                    best_of(2, call),
                    best_of(2, partial(request, client, task)) if task.route else None,
                    process(*CONSPECT, *task.command, "--library", library.path).seconds,
                ]
    return times


def cells(small: list[float | None], large: list[float | None]) -> Iterator[str]:
    for less, more in zip(small, large, strict=True):
        yield f"{less * 1000:,.0f} → {more * 1000:,.0f} ({more / less:.1f}x)" if less else ""


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--files", type=int, default=40, help="in the smaller collection")
    arguments = parser.parse_args()
    paths = sorted(path for path in arguments.corpus.rglob("*") if path.is_file())
    words = {path: len(path.read_text().split()) for path in paths}
    usable = [path for path in paths if 100 < words[path] < MOST_FILE_WORDS]
    files = random.Random(0).sample(usable, 10 * arguments.files)
    collections = [files[: arguments.files], files]
    print(" and ".join(f"{sum(map(words.get, some)):,}" for some in collections), "words\n")
    with tempfile.TemporaryDirectory() as work:
        small, large = (measure(some, Path(work, str(len(some)))) for some in collections)
    header = ["Milliseconds", "First", "Python", "HTTP", "Command"]
    print_table(header, ([name, *cells(small[name], large[name])] for name in small))


if __name__ == "__main__":
    main()
