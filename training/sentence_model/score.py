"""Score the package's sentence model from raw text, as the model card reports it.

    python training/sentence_model/score.py DATA

Every figure is an F1 over character spans, so a wrongly cut word or sentence counts against it.
"""

import argparse
import gzip
import re
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

from corpus import Example, read_propbank, read_records, read_treebank

from conspect.language.analysis import analyze_many
from conspect.language.sentences import split_sentences
from conspect.records import Analysis, Argument, Document, Frame, Sentence, Token

Answers = dict[str, set[tuple]]


def gold_sentence(text: str, example: Example) -> Sentence | None:
    """The labelled sentence with offsets, or None where the treebank respelled a word."""
    tokens, end = [], 0
    for word, lemma, tag, head, deprel in zip(
        example.words, example.lemmas, example.tags, example.heads, example.deprels, strict=True
    ):
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(word)
        tokens.append(Token(start, end, lemma, *tag.split(), head, deprel))
    frames = tuple(
        Frame(
            verb, tuple(Argument(role, tokens[a].start, tokens[b - 1].end) for role, a, b in spans)
        )
        for verb, spans in (example.frames or {}).items()
    )
    return Sentence(0, end, tuple(tokens), frames)


def answers(texts: list[str], analyses: list[Analysis]) -> Answers:
    found: Answers = defaultdict(set)
    for number, (text, analysis) in enumerate(zip(texts, analyses, strict=True)):
        for sentence in analysis.sentences:
            words = [(number, token.start, token.end) for token in sentence.tokens]
            for word, token in zip(words, sentence.tokens, strict=True):
                head = words[token.head] if token.head >= 0 else None
                found["words"].add(word)
                found["lemmas"].add((word, token.lemma.lower()))
                found["tags"].add((word, token.upos))
                found["arcs"].add((word, head, token.deprel.split(":")[0]))
            for frame in sentence.frames:
                verb = words[frame.predicate]
                found["roles"] |= {(verb, arg.role, _core(text, arg)) for arg in frame.args}
    return found


def _core(text: str, argument: Argument) -> tuple[int, int]:
    """The span without punctuation at its edges."""
    core = re.compile(r"\w(.*\w)?", re.DOTALL).search(text, argument.start, argument.end)
    return core.span() if core else (argument.start, argument.end)


def f1(found: set, expected: set) -> str:
    return f"{2 * len(found & expected) / (len(found) + len(expected)):.3f}"


def report(
    name: str, texts: list[str], examples: list[Example], case: Callable[[str], str]
) -> None:
    pairs = [(text, gold_sentence(text, e)) for text, e in zip(texts, examples, strict=True)]
    pairs = [(text, gold) for text, gold in pairs if gold and len(case(text)) == len(text)]
    texts = [text for text, _ in pairs]
    expected = answers(texts, [Analysis("", (gold,)) for _, gold in pairs])
    found = answers(texts, analyze_many([Document("", case(text)) for text in texts]))
    print(
        name,
        *(f"{key} {f1(found[key], expected[key])}" for key in expected if expected[key]),
        sep="  ",
    )
    if expected["roles"] and case is str:
        report_roles(found["roles"], expected["roles"])


def report_roles(found: set, expected: set) -> None:
    for role in ("all", "ARG0", "ARG1", "ARG2", "ARGM-NEG", "ARGM-TMP", "ARGM-LOC"):
        ours, theirs = ({a for a in side if role in ("all", a[1])} for side in (found, expected))
        right = len(ours & theirs)
        print(f"  {role:9} precision {right / len(ours):.2f}  recall {right / len(theirs):.2f}")


def report_sentences(texts: list[str]) -> None:
    """Join the sentences that end in a stop into one paragraph, and find them again."""
    texts = [text for text in texts if re.search(r"[.!?]\W?$", text)]
    ends, end = set(), -1
    for text in texts:
        end += len(text) + 1
        ends.add(end)
    found = {end for _, end in split_sentences(" ".join(texts))}
    print("GUM dev as one paragraph  sentence ends", f1(found, ends))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    web, gum = data / "roles/dev.jsonl.gz", data / "treebank/gum-dev.conllu.gz"
    texts, examples = [record["text"] for record in read_records(web)], read_propbank(web)
    for name, case in (("", str), (", lower case", str.lower), (", upper case", str.upper)):
        report(f"EWT dev{name}", texts, examples, case)
    texts = re.findall(r"(?m)^# text = (.*)", gzip.decompress(gum.read_bytes()).decode())
    report("GUM dev", texts, read_treebank(gum), str)
    report_sentences(texts)


if __name__ == "__main__":
    main()
