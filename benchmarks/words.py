"""How long the first `words` query takes, and how long each takes once its matrix exists.

python benchmarks/words.py FOLDER [--words demand supply price]
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from measuring import CONSPECT, process, seconds

import conspect

REPEATS = 5


def median(action) -> float:
    return statistics.median(seconds(action) for _ in range(REPEATS))


def command(*arguments: str) -> float:
    return median(lambda: process(*CONSPECT, *arguments))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--words", nargs=3, default=["demand", "supply", "price"])
    options = parser.parse_args()
    a, b, c = options.words
    with tempfile.TemporaryDirectory() as scratch, conspect.Library(scratch) as library:
        library.index(options.folder, fast=True)
        size = sum(len(document.text.split()) for document in library.snapshot().documents())
        print(f"{size:,} words; sentence analysis {seconds(library.not_english):.1f} s")
        print(f"word-context matrix {seconds(lambda: library.words_similar(a)):.1f} s")
        print(f"pair-pattern matrix {seconds(lambda: library.words_pairs(a, b)):.1f} s")
        print(f"{'query':<10}{'in an open library':>20}{'as a new process':>20}")
        queries = {
            "similar": [a],
            "context": [a],
            "groups": [],
            "analogy": [a, b, c],
            "pairs": [a, b],
        }
        for verb, words in queries.items():
            ask = getattr(library, f"words_{verb}")
            inside = median(lambda ask=ask, words=words: ask(*words))
            outside = command("words", verb, *words, "--library", scratch)
            print(f"{verb:<10}{inside * 1000:>17.1f} ms{outside:>18.2f} s")
        print(f"{'--version':<30}{command('--version'):>18.2f} s")


if __name__ == "__main__":
    main()
