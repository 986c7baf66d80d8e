"""The questions that `answer_weights.py` fits to, and the libraries that they are asked of.

Four collections are files of Debian 12's python3-doc (3.11), linux-doc (6.1) and rust-doc (1.63),
which `answers/files.json` lists. Their questions in `answers/` are model-written and
model-labelled. An answer is a character offset in a file, with a grade: 2 answers the question, and
1 does so in part. With `passages_only` the offset is in the right passage, and otherwise in the
right sentence. A question with no answers is on the collection's subject. Those of `foreign.txt`
are not.

The fifth is a folder with `docs.jsonl.gz` and `questions.jsonl.gz`, made from SelQA's test set
(Jurczyk, Zhai and Choi, 2016), whose questions and answers are crowd workers'.
"""

from __future__ import annotations

import gzip
import html
import json
import re
import zlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from conspect.language.markup import WORD
from conspect.reading.jsonl import read_objects
from conspect.records import Passage

ANSWERS = Path(__file__).parent / "answers"
PYTHON = Path("/usr/share/doc/python3-doc/html/_sources")
LINUX = Path("/usr/share/doc/linux-doc-6.1/Documentation")
RUST = Path("/usr/share/doc/rust-doc/html")
ENCYCLOPEDIA = "encyclopedia"
CREDIT = {2: 1.0, 1: 0.3}  # of each grade
LOCATING_WORDS = 6  # by which an answer is found in a passage, whatever reading did to the text
FOLDS = 5


@dataclass(frozen=True, slots=True)
class Example:
    """A question, and for each of its answers a document, a pattern and the credit it earns."""

    collection: str
    text: str
    answers: tuple[tuple[str, re.Pattern[str], float], ...] = ()
    sentences: bool = True  # whether the answers are sentences, and not only passages
    foreign: bool = False

    @property
    def fold(self) -> int:
        """For cross-validation. Questions on one document of the encyclopedia share a fold."""
        by_document = self.collection == ENCYCLOPEDIA and self.answers
        return zlib.crc32((self.answers[0][0] if by_document else self.text).encode()) % FOLDS

    def found_in(self, passage: Passage) -> list[tuple[int, float]]:
        """The offset and the credit of each answer that a passage has."""
        return [
            (match.start(), credit)
            for document, pattern, credit in self.answers
            if passage.document.endswith(document) and (match := pattern.search(passage.text))
        ]


def collections(encyclopedia: Path) -> Iterator[tuple[str, dict[str, str], list[Example]]]:
    """Each collection's name, its texts by file name, and its questions."""
    foreign, technical = (ANSWERS / "foreign.txt").read_text("utf-8").splitlines(), []
    for name, files in json.loads((ANSWERS / "files.json").read_bytes()).items():
        texts = {file: _installed(name, file) for file in files}
        own = [
            Example(
                name,
                record["text"],
                tuple(_answer(texts, **answer) for answer in record["answers"]),
                sentences=not record.get("passages_only"),
            )
            for _, record in read_objects(ANSWERS / f"{name}.jsonl")
        ]
        technical += own
        yield name, texts, own + [Example(name, text, foreign=True) for text in foreign]
    texts = {one["id"]: one["text"] for _, one in read_objects(encyclopedia / "docs.jsonl.gz")}
    own = []
    for _, record in read_objects(encyclopedia / "questions.jsonl.gz"):
        file = record["document"]
        thirds = [texts[file].index(one) + len(one) // 3 for one in record["sentences"]]
        answers = tuple(_answer(texts, file, texts[file].rfind(" ", 0, at), 2) for at in thirds)
        own.append(Example(ENCYCLOPEDIA, record["text"], answers))
    others = [replace(one, collection=ENCYCLOPEDIA, answers=(), foreign=True) for one in technical]
    yield ENCYCLOPEDIA, texts, own + others[:: len(others) // len(foreign)]


def _installed(collection: str, file: str) -> str:
    if collection == "linux":
        return gzip.decompress((LINUX / f"{file}.gz").read_bytes()).decode()
    if collection == "rust-book":
        return (RUST / file).read_text("utf-8")
    return (PYTHON / f"{file}.txt").read_text("utf-8")


def _answer(
    texts: dict[str, str], file: str, offset: int, grade: int
) -> tuple[str, re.Pattern[str], float]:
    paragraph = texts[file][offset:].partition("\n\n")[0]
    if file.endswith(".html"):
        paragraph = html.unescape(re.sub("<[^>]*>", "", paragraph))
    return file, re.compile(r"\W+".join(WORD.findall(paragraph)[:LOCATING_WORDS])), CREDIT[grade]
