"""Train the sentence model and write it into the package.

    python training/sentence_model/train.py DATA NLTK_CORPORA --work FOLDER

A teacher learns from the labelled sentences in DATA, and the student from the teacher's reading of
far more text. README.md describes the data.
"""

import argparse
import bz2
import logging
import random
from functools import partial
from pathlib import Path

import pretrained
import prose
import teacher
import torch
from batches import DEVICE, Batcher, by_length, grouped
from corpus import Example, label_sets, read_propbank, read_treebank, with_names
from export import export
from learning import drawn, fit, log, teach
from network import Student
from progress import scores

from conspect.language.network import LATEST, WEIGHTS
from conspect.language.word_features import MAX_TOKENS

TEACHER_BATCH = 3500  # Words, most of them padding: its batches mix all lengths.
TEACHER_SHUFFLES = 3
STUDENT_BATCH = 20_000
STUDENT_BATCHES = 2  # One has sentences of one length, so a step mixes several.


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("nltk", type=Path, help="the corpora folder of NLTK's data")
    parser.add_argument("--work", type=Path, required=True, help="keeps each stage for a rerun")
    parser.add_argument("--output", type=Path, default=WEIGHTS / LATEST)
    parser.add_argument("--teacher", default=teacher.MODEL, help="a RoBERTa's name or folder")
    parser.add_argument("--teacher-minutes", type=float, default=2.5)
    parser.add_argument("--minutes", type=float, default=7, help="of training the student")
    parser.add_argument("--sentences", type=int, help="use this many of each kind, as a trial")
    return parser.parse_args()


def parsable(examples: list[Example], most: int | None) -> list[Example]:
    return [example for example in examples if 0 < len(example.words) <= MAX_TOKENS][:most]


def web_text(data: Path, split: str) -> list[Example]:
    examples = read_propbank(data / f"roles/{split}.jsonl.gz")
    return with_names(examples, data / f"entities/{split}.bio")


def kept_prose(options: argparse.Namespace) -> list[Example]:
    path = options.work / "prose.txt.bz2"
    if not path.exists():
        lines = map("\t".join, prose.read_prose(options.data, options.nltk))
        path.write_bytes(bz2.compress("\n".join(lines).encode(errors="replace")))
    lines = bz2.decompress(path.read_bytes()).decode().split("\n")
    return [Example(line.split("\t")) for line in lines[: options.sentences]]


def kept_vectors(path: Path) -> tuple[list[str], torch.Tensor]:
    if not path.exists():
        torch.save(pretrained.word_vectors(), path)
    vocabulary, vectors = torch.load(path)
    return vocabulary, vectors / pretrained.LEVELS


def kept_teacher(
    options: argparse.Namespace, batcher: Batcher, gold: list[Example], score: partial
) -> teacher.Teacher:
    path = options.work / "teacher.pt"
    network = teacher.Teacher(batcher.labels, batcher.words, options.teacher).to(DEVICE)
    if not path.exists():
        examples = [e for _ in range(TEACHER_SHUFFLES) for e in random.sample(gold, len(gold))]
        lessons = list(map(batcher.lesson, grouped(examples, TEACHER_BATCH)))
        fit(network, drawn(lessons, 1), options.teacher_minutes, partial(score, network))
        torch.save(network.state_dict(), path)
    network.load_state_dict(torch.load(path))
    return network


def main() -> None:
    options = parse_options()
    logging.basicConfig(format="%(asctime)s %(message)s")
    log.setLevel(logging.INFO)
    random.seed(0)
    torch.manual_seed(0)
    torch.set_float32_matmul_precision("high")
    torch.backends.cuda.enable_cudnn_sdp(False)  # It would compile again for each batch's shape.
    options.work.mkdir(parents=True, exist_ok=True)

    gold = web_text(options.data, "train")
    gold += read_treebank(options.data / "treebank/gum-train.conllu.gz")
    labels, gold = label_sets(gold), parsable(gold, options.sentences)
    dev = parsable(web_text(options.data, "dev"), options.sentences)
    vocabulary, vectors = kept_vectors(options.work / "vectors.pt")
    text = kept_prose(options)
    text = parsable(text + prose.variations(gold, text, vocabulary), options.sentences)
    random.shuffle(text)
    batcher = Batcher([*gold, *dev, *text], labels)
    tests = list(map(batcher.lesson, grouped(by_length(dev), TEACHER_BATCH // 2)))
    score = partial(scores, lessons=tests, no_name=labels.names.index("O"))

    log.info("teacher, on %s", DEVICE)
    batches = list(map(batcher.batch, grouped(by_length(text), STUDENT_BATCH)))
    lessons = teach(kept_teacher(options, batcher, gold, score), batches)
    student = Student(labels, vocabulary, vectors, batcher.words).to(DEVICE)
    log.info("student, on %d words", sum(len(example.words) for example in text))
    fit(student, drawn(lessons, STUDENT_BATCHES), options.minutes, partial(score, student))
    torch.save(student.state_dict(), options.work / "student.pt")
    export(student.cpu(), vocabulary, labels, gold, options.output)


if __name__ == "__main__":
    main()
