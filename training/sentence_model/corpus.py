"""The labelled sentences, and the label sets that they define."""

import gzip
import json
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

RARE_LABEL = 12  # Labels seen less often cost time on every word and are never learned.

Span = tuple[str, int, int]


@dataclass
class Example:
    """A sentence. `frames` maps verbs to their arguments; it and `names` are None if unlabelled."""

    words: list[str]
    tags: list[str] = field(default_factory=list)
    heads: list[int] = field(default_factory=list)
    deprels: list[str] = field(default_factory=list)
    frames: dict[int, list[Span]] | None = None
    lemmas: list[str] = field(default_factory=list)
    names: list[str] | None = None


@dataclass
class Labels:
    """What the network can answer. A tag is a UPOS and a Penn tag with a space between."""

    tags: list[str]
    deprels: list[str]
    roles: list[str]
    names: list[str]


def read_records(path: Path) -> Iterator[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        yield from map(json.loads, lines)


def read_propbank(path: Path) -> list[Example]:
    """Sentences with the frames of their verbs. Auxiliaries have no arguments and are left out."""
    return [
        Example(
            words=record["words"],
            tags=[" ".join(pair) for pair in zip(record["upos"], record["xpos"], strict=True)],
            heads=record["heads"],
            deprels=record["deprels"],
            frames={
                frame["predicate"]: [(a["role"], a["start"], a["end"]) for a in frame["args"]]
                for frame in record["frames"]
                if frame["args"] and record["xpos"][frame["predicate"]].startswith("VB")
            },
            lemmas=record["lemmas"],
        )
        for record in read_records(path)
    ]


def read_treebank(path: Path) -> list[Example]:
    examples = []
    for block in gzip.decompress(path.read_bytes()).decode().strip().split("\n\n"):
        rows = [line.split("\t") for line in block.split("\n")]
        rows = [row for row in rows if row[0].isdigit()]
        examples.append(
            Example(
                words=[row[1] for row in rows],
                tags=[f"{row[3]} {row[4]}" for row in rows],
                heads=[int(row[6]) - 1 for row in rows],
                deprels=[row[7] for row in rows],
                lemmas=[row[2] for row in rows],
            )
        )
    return examples


def with_names(examples: list[Example], path: Path) -> list[Example]:
    """The examples, each with its BIO tags if the file has a sentence of the same words."""
    blocks = path.read_text(encoding="utf-8").strip().split("\n\n")
    rows = ([line.split("\t") for line in block.split("\n")] for block in blocks)
    tags = {tuple(word for word, _ in own): [tag for _, tag in own] for own in rows}
    return [replace(example, names=tags.get(tuple(example.words))) for example in examples]


def label_sets(examples: list[Example]) -> Labels:
    frames = [spans for example in examples for spans in (example.frames or {}).values()]
    return Labels(
        tags=_common(tag for example in examples for tag in example.tags),
        deprels=_common(deprel for example in examples for deprel in example.deprels),
        roles=_common(role for spans in frames for role, _, _ in spans),
        names=_common(tag for example in examples for tag in example.names or ()),
    )


def _common(labels: Iterable[str]) -> list[str]:
    return sorted(label for label, count in Counter(labels).items() if count >= RARE_LABEL)
