"""Train the shipped model of people, organizations and places, and score it.

    python training/names.py DATA/entities

The folder holds Universal NER's English `train.bio` and `dev.bio`. Run this again whenever the
sentence model or the lexicon changes. It takes half a minute.
"""

import argparse
from pathlib import Path

import conspect

OUTPUT = Path(__file__).parent.parent / "src/conspect/extraction/names.model"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    conspect.learn_entities(folder / "train.bio", OUTPUT)
    for score in conspect.evaluate_model(folder / "dev.bio", using=OUTPUT):
        print(f"{score.label:5} P {score.precision:.3f}  R {score.recall:.3f}  F1 {score.f1:.3f}")


if __name__ == "__main__":
    main()
