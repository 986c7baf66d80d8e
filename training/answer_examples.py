"""The questions that answering is fitted to, and the libraries that they are asked of.

`answers/files.json` lists each collection's files. Most are from Debian 12's documentation, at the
paths below. Those in `answers/textbooks` are chapters that a language model wrote for this
purpose. The questions in `answers/` are model-written and model-labelled. An answer is a character
offset in a file, with a grade: 2 answers the question, and 1 does so in part. With `passages_only`
the offset is in the right passage, and otherwise in the right sentence. A question with no answers
is on the collection's subject. Those of `foreign.txt` are not.

Questions on the textbooks and on the adapter's collections were written from tables of contents,
and only their six best passages were judged. So they may have answers that are not listed.

The encyclopedia is a folder with `docs.jsonl.gz` and `questions.jsonl.gz`, made from SelQA's test
set (Jurczyk, Zhai and Choi, 2016), whose questions and answers are crowd workers'.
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
PACKAGES = Path("/usr/share/doc")
SOURCES = {  # of each collection, with {} for the file
    "python-tutorial": "python3-doc/html/_sources/{}.txt",
    "python-library": "python3-doc/html/_sources/{}.txt",
    "linux": "linux-doc-6.1/Documentation/{}.gz",
    "rust-book": "rust-doc/html/{}",
    "django": "python-django-doc/html/{}",
    "postgres": "postgresql-doc-15/html/{}",
    "sklearn": "python-sklearn-doc/html/_sources/{}.txt",
    "sqlite": "sqlite3/{}",
    "apache": "apache2-doc/manual/en/{}",
}
FOR_ADAPTER = {"django", "postgres", "sklearn", "sqlite", "apache", "sciences", "society"}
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


def collections(
    encyclopedia: Path, *, for_adapter: bool = False
) -> Iterator[tuple[str, dict[str, str], list[Example]]]:
    """Each collection's name, its texts by file name, and its questions.

    The adapter has collections of its own, without foreign questions. The encyclopedia comes last.
    """
    foreign, technical = (ANSWERS / "foreign.txt").read_text("utf-8").splitlines(), []
    for name, files in json.loads((ANSWERS / "files.json").read_bytes()).items():
        if (name in FOR_ADAPTER) != for_adapter:
            continue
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
        others = [Example(name, text, foreign=True) for text in foreign if not for_adapter]
        yield name, texts, own + others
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
    if collection not in SOURCES:
        return (ANSWERS / "textbooks" / collection / file).read_text("utf-8")
    path = PACKAGES / SOURCES[collection].format(file)
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as source:
        return source.read()


def _answer(
    texts: dict[str, str], file: str, offset: int, grade: int
) -> tuple[str, re.Pattern[str], float]:
    paragraph = texts[file][offset:].partition("\n\n")[0]
    if file.endswith(".html"):
        paragraph = html.unescape(re.sub("<[^>]*>", "", paragraph))
    return file, re.compile(r"\W+".join(WORD.findall(paragraph)[:LOCATING_WORDS])), CREDIT[grade]
