"""Unlabelled sentences for the teacher to label."""

import html
import random
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from corpus import Example, read_propbank, read_records, read_treebank

from conspect.language.analysis import sentence_tokens
from conspect.language.network import STAND_IN
from conspect.language.tokenizer import is_literal

COLLECTIONS = (
    "labelled/20newsgroups/docs.jsonl.gz",
    "labelled/arxiv-cs/docs.jsonl.gz",
    "labelled/brown/docs.jsonl.gz",
    "kinds/microsoft-docs-passages.jsonl.gz",
    "kinds/nf-cats-questions.jsonl.gz",
    "relations/train.jsonl.gz",
)
TEXTBOOK = "courses/microeconomics/docs"
# Files of NLTK's corpora, and the pattern that finds each paragraph in them.
NLTK = {
    "abc/*.txt": r".+",
    "europarl_raw/english/*.en": r".+",
    "framenet_v17/lu/*.xml": r"<text>(.+)</text>",
    "movie_reviews/*/*.txt": r".+",
    "product_reviews_?/*.txt": r"##(.+)",
    "state_union/*.txt": r".+",
    "webtext/*.txt": r".+",
    "wordnet/data.*": r"\| (.+)",
}
VARIATIONS = 10  # Of each labelled sentence. More of them favour the treebanks' genres.
MOST_SWAPPED = 0.4  # The largest share of a variation's nouns, verbs and adjectives that are new.
OPEN_CLASSES = ("NOUN", "VERB", "ADJ", "NUM")

_LOOSE_CLITIC = re.compile(r" ' ?(?=(?:s|m|d|t|ll|ve|re) )")
_QUOTING = re.compile(r"(?m)^(?:[ \t]*\w{0,3}[>|:])+ ?")


def read_prose(data: Path, nltk: Path) -> Iterator[list[str]]:
    """Distinct sentences that are mostly words, without any that a model is scored on."""
    seen = set(map(_letters, _scored(data)))
    for text in _texts(data, nltk):
        for spans in sentence_tokens(text):
            words = [STAND_IN if is_literal(text[a:b]) else text[a:b] for a, b in spans]
            key = _letters("".join(words))
            if key not in seen and 2 * sum(map(str.isalpha, words)) >= len(words):
                seen.add(key)
                yield words


def _texts(data: Path, nltk: Path) -> Iterator[str]:
    for collection in COLLECTIONS:
        for record in read_records(data / collection):
            if record.get("split", "train") == "train":
                yield _QUOTING.sub("", record["text"])
    for path in sorted((data / TEXTBOOK).glob("*.md")):
        yield path.read_text(encoding="utf-8")
    for files, paragraph in NLTK.items():
        for path in sorted(nltk.glob(files)):
            text = _LOOSE_CLITIC.sub("'", path.read_text(encoding="utf-8", errors="ignore"))
            yield from map(html.unescape, re.findall(paragraph, text))


def _scored(data: Path) -> list[str]:
    examples = read_propbank(data / "roles/dev.jsonl.gz")
    examples += read_treebank(data / "treebank/gum-dev.conllu.gz")
    named = (data / "entities/dev.bio").read_text(encoding="utf-8")
    return [
        *("".join(example.words) for example in examples),
        *re.sub(r"\t.*", "", named).split("\n\n"),
        *(record["text"] for record in read_records(data / "relations/dev.jsonl.gz")),
    ]


def _letters(text: str) -> str:
    return re.sub(r"[\W\d]+", "", text.lower())


def variations(gold: list[Example], prose: list[Example], vocabulary: list[str]) -> list[Example]:
    """The labelled sentences with other names, and with some other words of the same tags.

    The student meets no labelled name in its own sentence. If it did, its states there would be too
    good, and an entity model that learned from those sentences would come to trust them too much.
    """
    chance, names, alike = random.Random(0), _names(prose, vocabulary), defaultdict(list)
    for example in gold:
        for word, tag in zip(example.words, example.tags, strict=True):
            if tag.startswith(OPEN_CLASSES):
                alike[tag, word.islower()].append(word)

    def varied(example: Example) -> Iterator[str]:
        share, marks = chance.uniform(0, MOST_SWAPPED), example.names or "O" * len(example.words)
        for word, tag, mark in zip(example.words, example.tags, marks, strict=True):
            if mark.startswith("B"):
                name = chance.choice(names)
                yield from (name.lower() if word.islower() else name).split()
            elif mark == "O":
                others = alike.get((tag, word.islower()))
                yield chance.choice(others) if others and chance.random() < share else word

    return [Example(list(varied(example))) for example in gold * VARIATIONS]


def _names(prose: list[Example], vocabulary: list[str]) -> list[str]:
    """Runs of capitalized words, and the known words that the prose never has in lower case."""
    words = {word for example in prose for word in example.words}
    runs = (
        list(run)
        for example in prose
        for capitalized, run in groupby(example.words[1:], lambda word: word[0].isupper())
        if capitalized
    )
    found = {" ".join(run) for run in runs if len(run) <= 3}
    rare = [word.title() for word in vocabulary if word.isalpha() and word not in words]
    return sorted(found) + rare * 5
