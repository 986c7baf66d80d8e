"""A document's analysis as users get it: with the text that its offsets count."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from conspect.records import Argument, Sentence, Token


@dataclass(frozen=True, slots=True)
class Analyzed:
    """A document's text and sentences. A text that is not English has no sentences."""

    document: str
    english: bool
    text: str
    sentences: tuple[Sentence, ...]

    def text_of(self, part: Sentence | Token | Argument) -> str:
        """The words of a sentence, token or argument, on one line."""
        return " ".join(self.text[part.start : part.end].split())

    def rows(self) -> Iterator[dict[str, str | int]]:
        """A table's row for each argument of each verb. Sentences and frames count from 1."""
        for number, sentence in enumerate(self.sentences, 1):
            for frame_number, frame in enumerate(sentence.frames, 1):
                for argument in frame.args:
                    yield {
                        "document": self.document,
                        "sentence": number,
                        "frame": frame_number,
                        "verb": sentence.tokens[frame.predicate].lemma,
                        "role": argument.role,
                        "text": self.text_of(argument),
                        "start": argument.start,
                        "end": argument.end,
                    }
