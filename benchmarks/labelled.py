"""The labelled collections that the sorting benchmarks read.

A data folder holds `NAME/docs.jsonl.gz` for 20newsgroups, arxiv-cs, brown and reuters-r8. Each line
has `id`, `text`, `label`, and a `split` of train or test.
"""

import gzip
import json
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

COLLECTIONS = ("20newsgroups", "arxiv-cs", "brown", "reuters-r8")
MOST_TESTED = 3000


def read(data: Path, name: str, split: str | None = None) -> list[dict]:
    with gzip.open(data / name / "docs.jsonl.gz", "rt", encoding="utf-8") as lines:
        records = [record for record in map(json.loads, lines) if split in (None, record["split"])]
    return records[:MOST_TESTED] if split == "test" else records


def first_of_each(records: list[dict], count: int) -> list[dict]:
    seen: Counter[str] = Counter()
    kept = []
    for record in records:
        seen[record["label"]] += 1
        if seen[record["label"]] <= count:
            kept.append(record)
    return kept


def write(path: Path, records: Iterable[dict], *fields: str) -> Path:
    with path.open("w", encoding="utf-8") as out:
        for record in records:
            print(json.dumps({name: record[name] for name in ("id", "text", *fields)}), file=out)
    return path
