"""What does each sentence say? From raw text to tokens, trees and frames, with offsets."""

import re
import zlib
from collections.abc import Iterator, Sequence
from itertools import islice, pairwise
from operator import attrgetter

import numpy as np
import orjson

from conspect.garbage import collecting_later
from conspect.language.decoding import Floats
from conspect.language.detection import is_english
from conspect.language.network import LATEST, Network, Predictions, network
from conspect.language.sentences import split_sentences
from conspect.language.tokenizer import Span, tokenize
from conspect.language.word_features import MAX_TOKENS
from conspect.records import Analysis, Argument, Document, Frame, Sentence, Token

VERSION = "6"
"""Changes with the weights, or with any rule that changes results: kept analyses go stale."""

SENTENCES_AT_ONCE = 2000  # More sentences make batches of more even length, and take more memory.

_RUN_IN_HEADING = re.compile(  # of a structured abstract: "BACKGROUND Patients on dialysis…"
    r"((?:BACKGROUND|CONTEXT|INTRODUCTION|PURPOSE|OBJECTIVE|AIM|METHOD|DESIGN|RESULT|FINDING"
    r"|CONCLUSION|INTERPRETATION|UNLABELLED)S?(?: (?:&|AND) [A-Z]+)?:?) (?=[A-Z].{0,30}[a-z])"
)
_CUT_AFTER = {".": 3, "!": 3, "?": 3, ";": 3, ":": 2, "--": 2, "—": 2, ",": 1}
_TOKEN_FIELDS = ("start", "end", "lemma", "upos", "xpos", "head", "deprel")


def analyze(document: Document) -> Analysis:
    """The sentences of a document's text. A text that is not English has none."""
    return analyze_many([document])[0]


def analyze_many(documents: Sequence[Document]) -> list[Analysis]:
    """As `analyze` for each document, but faster when they are short."""
    return _analyze(documents, network(), keep_states=False)[0]


def analyze_many_with_states(
    documents: Sequence[Document], release: str = LATEST
) -> list[tuple[Analysis, Floats]]:
    """Each analysis with that network's state at each of its tokens, as rows in text order."""
    model = network(release)
    analyses, parts = _analyze(documents, model, keep_states=True)
    states = np.concatenate([np.empty((0, model.state_width), np.float32), *parts])
    counts = [sum(len(s.tokens) for s in analysis.sentences) for analysis in analyses]
    return list(zip(analyses, np.split(states, np.cumsum(counts, dtype=int))[:-1], strict=True))


@collecting_later()
def _analyze(
    documents: Sequence[Document], model: Network, keep_states: bool
) -> tuple[list[Analysis], list[Floats]]:
    english = [is_english(document.text) for document in documents]
    waiting = (
        (number, document.text, tokens)
        for number, document in enumerate(documents)
        if english[number]
        for tokens in sentence_tokens(document.text)
    )
    sentences: list[list[Sentence]] = [[] for _ in documents]
    states = []
    while part := list(islice(waiting, SENTENCES_AT_ONCE)):
        words = [text[start:end] for _, text, spans in part for start, end in spans]
        lengths = np.array([len(spans) for _, _, spans in part], np.int32)
        predicted = model.read(words, lengths, keep_states)
        tokens = _tokens(model, words, [span for _, _, spans in part for span in spans], predicted)
        parsed = _sentences(model.roles, tokens, [0, *np.cumsum(lengths).tolist()], predicted)
        for (number, _, _), sentence in zip(part, parsed, strict=True):
            sentences[number].append(sentence)
        if predicted.states is not None:
            states.append(predicted.states)
    ids = [document.id for document in documents]
    return list(map(Analysis, ids, map(tuple, sentences), english)), states


def sentence_tokens(text: str) -> Iterator[Sequence[Span]]:
    """The token offsets of each sentence as the network reads it, with run-on sentences cut."""
    for start, end in split_sentences(text):
        if label := _RUN_IN_HEADING.match(text, start, end):
            yield tokenize(text, start, label.end(1))
            start = label.end()
        yield from _pieces(text, tokenize(text, start, end))


def _pieces(text: str, tokens: Sequence[Span]) -> Iterator[Sequence[Span]]:
    """Cut a run-on sentence at its strongest marks, into pieces that the network can take."""

    def strength(cut: int) -> tuple[int, int]:
        (start, end), (following, _) = tokens[cut - 1 : cut + 1]
        return _CUT_AFTER.get(text[start:end], 0) + ("\n" in text[end:following]), cut

    first = 0
    while len(tokens) - first > MAX_TOKENS:
        cut = max(range(first + MAX_TOKENS // 4, first + MAX_TOKENS + 1), key=strength)
        yield tokens[first:cut]
        first = cut
    if tokens:
        yield tokens[first:]


def _tokens(
    model: Network, words: list[str], spans: list[Span], predicted: Predictions
) -> tuple[Token, ...]:
    tags = predicted.tags.tolist()
    return tuple(
        map(
            Token,
            [start for start, _ in spans],
            [end for _, end in spans],
            map(model.lemma, words, tags),
            [model.upos[tag] for tag in tags],
            [model.xpos[tag] for tag in tags],
            predicted.heads.tolist(),
            [model.deprels[deprel] for deprel in predicted.deprels.tolist()],
        )
    )


def _sentences(
    roles: list[str], tokens: tuple[Token, ...], bounds: list[int], predicted: Predictions
) -> list[Sentence]:
    arguments = tuple(
        Argument(roles[role], tokens[first].start, tokens[after - 1].end)
        for role, first, after in predicted.arguments[:, 1:].tolist()
    )
    verbs, firsts = np.unique(predicted.arguments[:, 0], return_index=True)
    offsets = np.array(bounds)[np.searchsorted(bounds, verbs, side="right") - 1]
    groups = [arguments[left:right] for left, right in pairwise([*firsts.tolist(), len(arguments)])]
    frames = tuple(map(Frame, (verbs - offsets).tolist(), groups))
    frame_bounds = pairwise(np.searchsorted(verbs, bounds).tolist())
    return [
        Sentence(
            tokens[first].start, tokens[after - 1].end, tokens[first:after], frames[left:right]
        )
        for (first, after), (left, right) in zip(pairwise(bounds), frame_bounds, strict=True)
    ]


def pack(analysis: Analysis) -> bytes:
    """The analysis as compressed JSON, with a column for each field of the tokens."""
    tokens = [token for sentence in analysis.sentences for token in sentence.tokens]
    columns = [list(map(attrgetter(field), tokens)) for field in _TOKEN_FIELDS]
    sentences = [
        (
            len(sentence.tokens),
            [(f.predicate, [(a.role, a.start, a.end) for a in f.args]) for f in sentence.frames],
        )
        for sentence in analysis.sentences
    ]
    return zlib.compress(orjson.dumps((analysis.english, columns, sentences)), level=1)


@collecting_later()
def unpack(document_id: str, blob: bytes) -> Analysis:
    """The inverse of `pack`."""
    english, columns, packed = orjson.loads(zlib.decompress(blob))
    remaining, sentences = map(Token, *columns), []
    for length, rows in packed:
        tokens = tuple(islice(remaining, length))
        frames = tuple(Frame(verb, tuple(Argument(*arg) for arg in args)) for verb, args in rows)
        sentences.append(Sentence(tokens[0].start, tokens[-1].end, tokens, frames))
    return Analysis(document_id, tuple(sentences), english)
