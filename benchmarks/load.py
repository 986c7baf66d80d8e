"""What the server adds to one search, and how it holds up under many while `index` runs.

    python benchmarks/load.py LIBRARY QUERIES.jsonl --add SOURCE [SOURCE ...]

It works on a copy of the library. Each searcher has a learner's token of its own, asks again as
soon as it is answered, and marks the best hit of every tenth answer. A second process indexes the
sources meanwhile, and if it finishes early, removes them and starts over. It exits 1 on any error,
and on any acknowledged mark that the library lacks after the server is killed.
"""

import argparse
import http.client
import json
import random
import shutil
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from statistics import median, quantiles
from urllib.parse import urlencode, urlsplit

import conspect
from conspect.reading.judgements import read_queries

MARK_EVERY = 10
INDEXING = """
import sys, conspect
with conspect.Library(sys.argv[1]) as library:
    held = set(library.snapshot().ids)
    while True:
        library.index(sys.argv[2:])
        library.remove(sorted(set(library.snapshot().ids) - held))
"""


class Client:
    """One kept-alive connection. The standard library's client costs the least time."""

    def __init__(self, address, token):
        self._connection = http.client.HTTPConnection(address, timeout=120)
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}

    def call(self, path, body=None):
        try:
            method, content = ("POST", json.dumps(body)) if body else ("GET", None)
            self._connection.request(method, path, content, self._headers)
            reply = self._connection.getresponse()
            answer = reply.read()
        except (OSError, http.client.HTTPException):
            self._connection.close()
            raise
        if reply.status != 200:
            raise http.client.HTTPException(f"{reply.status} {answer[:200]!r}")
        return answer

    def search(self, query, **options):
        return self.call(f"/api/search?{urlencode({'q': query, **options})}")


@contextmanager
def running(*arguments, **options):
    with subprocess.Popen([sys.executable, *map(str, arguments)], text=True, **options) as process:
        try:
            yield process
        finally:
            process.kill()


def overhead(library, client, queries, **options):
    """Median milliseconds of the call, of the request, and of each query's difference.

    Each side has its own process and caches, so both meet a query equally warm.
    """
    view, calls, requests = library.view(learner=True), [], []
    for query in queries[:3]:
        view.search(query, **options), client.search(query, **options)
    for query in queries[3:]:
        started = time.perf_counter()
        view.search(query, author="timer", **options)
        between = time.perf_counter()
        client.search(query, **options)
        calls.append(1000 * (between - started))
        requests.append(1000 * (time.perf_counter() - between))
    added = median(request - call for call, request in zip(calls, requests, strict=True))
    return {
        "options": options,
        "python_ms": round(median(calls), 2),
        "http_ms": round(median(requests), 2),
        "added_ms": round(added, 2),
        "within_2_ms_or_a_fifth": added < max(2, median(calls) / 5),
    }


def crowd(clients, queries, seconds):
    """Each search's seconds, the ids of the acknowledged marks, and counts of what happened."""
    times, marks, counts, lock = [], set(), Counter(), threading.Lock()
    deadline = time.monotonic() + seconds

    def study(number):
        chance, client = random.Random(number), clients[number]
        while (started := time.monotonic()) < deadline:
            query = chance.choice(queries)
            try:
                result = json.loads(client.search(query))
                times.append(time.monotonic() - started)
                if result["hits"] and not chance.randrange(MARK_EVERY):
                    verdict = {name: result["hits"][0][name] for name in ("document", "start")}
                    marks.add(
                        json.loads(client.call("/api/feedback", verdict | {"query": query}))["id"]
                    )
                outcome = "reranked" if result["reranked"] else "answered"
            except (OSError, http.client.HTTPException) as error:
                outcome = f"error: {error}"
            with lock:
                counts[outcome] += 1

    with ThreadPoolExecutor(len(clients)) as pool:
        list(pool.map(study, range(len(clients))))
    return times, marks, counts


def under_load(library, address, queries, options):
    tokens = [library.create_token(f"searcher {n}").token for n in range(options.searchers)]
    generation, started = library.status().generation, time.monotonic()
    with running("-W", "ignore", "-c", INDEXING, library.path, *options.add) as indexing:
        clients = [Client(address, token) for token in tokens]
        times, marks, counts = crowd(clients, queries, options.seconds)
        if indexing.poll() is not None:
            counts["error: the index run ended early"] += 1
    return marks, {
        "searchers": options.searchers,
        "searches": len(times),
        "searches_per_second": round(len(times) / (time.monotonic() - started), 1),
        "median_ms": round(1000 * median(times)),
        "p95_ms": round(1000 * quantiles(times, n=20)[-1]),
        "reranked": counts["reranked"],
        "commits_meanwhile": library.status().generation - generation,
        "errors": {name: count for name, count in counts.items() if name.startswith("error")},
        "marks": len(marks),
    }


def main():
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("library", type=Path)
    parser.add_argument("queries", type=Path)
    parser.add_argument("--add", nargs="+", required=True, help="Sources that it does not hold.")
    parser.add_argument("--searchers", type=int, default=50)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--timed", type=int, default=60, help="Queries timed one at a time.")
    options = parser.parse_args()
    queries = list(read_queries(options.queries).values())
    with (
        tempfile.TemporaryDirectory() as scratch,
        conspect.Library(shutil.copytree(options.library, Path(scratch, "library"))) as library,
    ):
        token = library.create_token("timer").token
        serve = ("-m", "conspect", "serve", "--port", 0, "--library", library.path)
        with running(*serve, stdout=subprocess.PIPE) as server:
            address = urlsplit(server.stdout.readline()).netloc
            for choices in ({}, {"rerank": False}, {"ranker": "bm25"}):
                timed = overhead(
                    library, Client(address, token), queries[: options.timed], **choices
                )
                print(json.dumps(timed), flush=True)
            marks, figures = under_load(library, address, queries, options)
        figures["marks_lost"] = len(marks - {mark.id for mark in library.judgements()})
    print(json.dumps(figures))
    sys.exit(bool(figures["errors"] or figures["marks_lost"]))


if __name__ == "__main__":
    main()
