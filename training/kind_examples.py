"""The model-written, model-labelled questions and passages in `training/kinds/`."""

from pathlib import Path
from typing import NamedTuple

from conspect.reading.jsonl import read_objects
from conspect.records import KINDS

EXAMPLES = Path(__file__).parent / "kinds"


class Example(NamedTuple):
    heading: str
    text: str
    kind: str
    weight: float


def written(subject):
    for kind in KINDS:
        for line in (EXAMPLES / subject / f"{kind}.txt").read_text(encoding="utf-8").splitlines():
            heading, text = line.split(" | ", 1) if subject == "passages" else ("", line)
            yield Example(heading, text.replace("\\n", "\n"), kind, 1.0)


def records(path):
    return [record for _, record in read_objects(path)]
