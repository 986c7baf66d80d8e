"""Train the sentence model and write it into the package.

    python training/sentence_model/train.py DATA

DATA holds roles/{train,dev}.jsonl.gz and treebank/gum-train.conllu.gz, as README.md describes.
"""

import argparse
import logging
from pathlib import Path

import pretrained
import torch
from batches import Batcher
from corpus import Example, label_sets, read_propbank, read_treebank
from export import export
from learning import fit, label, log, scores
from network import Network, Size

from conspect.language.network import WEIGHTS
from conspect.language.word_features import MAX_TOKENS

STEPS = 2925  # Of about 3,000 words each.


def parsable(examples: list[Example]) -> list[Example]:
    return [example for example in examples if len(example.words) <= MAX_TOKENS]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--steps", type=int, default=STEPS)
    parser.add_argument("--sentences", type=int, help="train on this many only, as a trial")
    options = parser.parse_args()
    logging.basicConfig(format="%(message)s")
    log.setLevel(logging.INFO)
    torch.manual_seed(0)
    torch.set_flush_denormal(True)

    gold = read_propbank(options.data / "roles/train.jsonl.gz")
    gold = parsable(gold + read_treebank(options.data / "treebank/gum-train.conllu.gz"))
    labels, size, examples = label_sets(gold), Size(), gold[: options.sentences]
    vocabulary, vectors = pretrained.word_vectors()
    hints = pretrained.hints(pretrained.ContextReader().read(examples), size.hint)
    network, batcher = Network(size, labels, vectors), Batcher(vocabulary, labels)
    fit(network, batcher, batcher.items(examples, hints), options.steps)
    export(network, vocabulary, labels, gold, options.output)

    dev = parsable(read_propbank(options.data / "roles/dev.jsonl.gz"))[: options.sentences]
    log.info("dev, on given words: %s", scores(label(network, batcher, batcher.items(dev)), dev))


if __name__ == "__main__":
    main()
