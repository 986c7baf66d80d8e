"""The warm time of a question, side by side with txtai's hybrid search of the same passages."""

import argparse
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from measuring import median_each, print_table, process
from search import PEER_SCRIPT, write_texts

import conspect
from conspect.reading.judgements import read_queries


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("course", type=Path, help="a folder with docs/ and questions.jsonl")
    parser.add_argument("--peers-python", required=True)
    parser.add_argument("--documents", type=int, default=30, help="how many of them to index")
    arguments = parser.parse_args()
    files = sorted((arguments.course / "docs").rglob("*.md"))[: arguments.documents]
    questions = list(read_queries(arguments.course / "questions.jsonl").values())
    peer = partial(process, arguments.peers_python, PEER_SCRIPT, "txtai")
    with tempfile.TemporaryDirectory() as folder:
        work, times = Path(folder), {}
        with conspect.Library(work / "library") as library:
            library.index(files)
            texts = [passage.text for passage in library.kinds()]
        for name, rerank in (("The default", True), ("With `--no-rerank`", False)):
            with ProcessPoolExecutor(1, get_context("spawn")) as fresh:
                times[name] = fresh.submit(warm_time, work / "library", questions, rerank).result()
        peer("index", write_texts(work / "passages.jsonl", texts), work / "txtai")
        theirs = float(
            peer("warm", write_texts(work / "asked.jsonl", questions), work / "txtai").output
        )
    print_table(
        [f"A question to {len(texts):,} passages", "Conspect", "txtai", "Times as long"],
        (
            [name, f"{ours * 1e3:.0f} ms", f"{theirs * 1e3:.0f} ms", f"{ours / theirs:.1f}"]
            for name, ours in times.items()
        ),
    )


def warm_time(path: Path, questions: list[str], rerank: bool) -> float:
    """In a process of its own, so that no question or passage is remembered from before."""
    with conspect.Library(path) as library:
        return median_each(partial(library.search, rerank=rerank, record=False), questions)


if __name__ == "__main__":
    main()
