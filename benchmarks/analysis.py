"""Words per CPU second of sentence analysis, against spaCy's en_core_web_sm without NER.

Both sides go from raw text to objects with sentences, tags, lemmas and trees, on one thread, in a
process of their own, with the model already loaded. Only Conspect also labels semantic roles. The
words are counted once, between white space. Paragraphs are joined into documents of about
`--length` characters, with headings, tables and code left out.

    python benchmarks/analysis.py FOLDER... --peers-python PATH
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

from measuring import print_table

ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "BLIS_NUM_THREADS"), "1")
SPACY_BATCH_CHARACTERS = (5_000, 20_000, 100_000)  # The peer gets the best of these.
WARM_UP = "The firm sold the house that it had bought, and the buyers were not told why."


def documents(folders: list[Path], words: int, length: int) -> list[str]:
    texts = [""]
    for file in (file for folder in folders for file in sorted(folder.rglob("*.md"))):
        prose = "".join(file.read_text(encoding="utf-8").split("```")[::2])
        for paragraph in prose.split("\n\n"):
            if paragraph[:1].isalpha() and words > 0:
                if len(texts[-1]) >= length:
                    texts.append("")
                texts[-1] += paragraph + "\n\n"
                words -= len(paragraph.split())
    return texts


def time_conspect(texts: list[str]) -> float:
    from conspect.indexing.stages import BATCH_CHARACTERS
    from conspect.indexing.workers import batched
    from conspect.language.analysis import analyze_many
    from conspect.records import Document

    analyze_many([Document("", WARM_UP)])
    started = time.process_time()
    for batch in batched(texts, len, BATCH_CHARACTERS):
        analyze_many([Document("", text) for text in batch])
    return time.process_time() - started


def time_spacy(texts: list[str], batch_characters: int) -> float:
    import spacy

    pipeline = spacy.load("en_core_web_sm", exclude=["ner"])
    pipeline(WARM_UP)
    batch = max(1, batch_characters * len(texts) // sum(map(len, texts)))
    started = time.process_time()
    for _ in pipeline.pipe(texts, batch_size=batch):
        pass
    return time.process_time() - started


def speed(python: str, script: str, texts: list[str], *settings: object) -> float:
    """Words per CPU second in a fresh process, whose `--child` prints its seconds."""
    ran = subprocess.run(
        [python, script, "--child", *map(str, settings)],
        input=json.dumps(texts),
        env=os.environ | ONE_THREAD,
        stdout=subprocess.PIPE,
        text=True,
        check=True,
    )
    return sum(len(text.split()) for text in texts) / float(ran.stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folders", type=Path, nargs="+", help="folders of Markdown files")
    parser.add_argument("--peers-python", required=True, help="a Python with spaCy and its model")
    parser.add_argument("--words", type=int, default=60_000)
    parser.add_argument("--length", type=int, default=2_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    texts = documents(options.folders, options.words, options.length)
    peer = options.peers_python
    batch = max(SPACY_BATCH_CHARACTERS, key=lambda size: speed(peer, __file__, texts[::3], size))
    runs = [
        (speed(sys.executable, __file__, texts, 0), speed(peer, __file__, texts, batch))
        for _ in range(options.runs)
    ]
    ours, theirs = map(statistics.median, zip(*runs, strict=True))
    print(f"{sum(len(text.split()) for text in texts):,} words in {len(texts):,} documents")
    print_table(
        ["System", "Words per CPU second", "Ratio"],
        [
            ["Conspect", f"{ours:,.0f}", f"{ours / theirs:.2f}"],
            [f"spaCy, batches of {batch:,} characters", f"{theirs:,.0f}", "1"],
        ],
    )


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        given, size = json.load(sys.stdin), int(sys.argv[2])
        print(time_spacy(given, size) if size else time_conspect(given))
    else:
        main()
