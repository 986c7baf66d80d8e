"""Analyses in CoNLL-U, the file format of Universal Dependencies."""

from collections.abc import Iterator
from itertools import pairwise
from operator import add

from conspect.language.results import Analyzed
from conspect.records import Frame, Sentence


def to_conllu(analyzed: Analyzed) -> str:
    """Every sentence of a document. Offsets and each verb's roles go in the MISC column.

    The format cannot hold a document without sentences, so that gives an empty string.
    """
    if not analyzed.sentences:
        return ""
    name = "_".join(analyzed.document.split())
    lines = [f"# newdoc id = {name}"]
    for number, sentence in enumerate(analyzed.sentences, 1):
        lines += [f"# sent_id = {name}-{number}", *_lines(analyzed, sentence), ""]
    return "\n".join(lines) + "\n"


def _lines(analyzed: Analyzed, sentence: Sentence) -> Iterator[str]:
    tokens = sentence.tokens
    forms = [analyzed.text_of(token) for token in tokens]
    gaps = [analyzed.text[left.end : right.start] for left, right in pairwise(tokens)]
    spaces = [" " if any(map(str.isspace, gap)) else "" for gap in gaps] + [" "]
    roles = {frame.predicate: _roles(frame, sentence) for frame in sentence.frames}
    # The format wants the text to be exactly its tokens, so markup is left out of it.
    yield "# text = " + "".join(map(add, forms, spaces)).rstrip()
    for index, token in enumerate(tokens):
        notes = [f"Roles={roles[index]}"] if index in roles else []
        notes += [] if spaces[index] else ["SpaceAfter=No"]
        notes += [f"TokenRange={token.start}:{token.end}"]
        word = (index + 1, forms[index], " ".join(token.lemma.split()), token.upos, token.xpos, "_")
        yield "\t".join(map(str, (*word, token.head + 1, token.deprel, "_", "|".join(notes))))


def _roles(frame: Frame, sentence: Sentence) -> str:
    """Such as `ARG0:1-2,ARG1:4-6`, with the ids of each argument's first and last word."""
    firsts = {token.start: number for number, token in enumerate(sentence.tokens, 1)}
    lasts = {token.end: number for number, token in enumerate(sentence.tokens, 1)}
    return ",".join(f"{arg.role}:{firsts[arg.start]}-{lasts[arg.end]}" for arg in frame.args)
