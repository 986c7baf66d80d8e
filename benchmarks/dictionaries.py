"""F1 on MUC-4 of dictionaries that are learned from relevance labels, or from seed words, alone.

    python benchmarks/dictionaries.py DATA/muc4

A dictionary from relevance needs a person to name its roles. A stand-in does that here: it goes
down the ranking, and gives an entry the role that its matches in the training keys fill most often,
if they do so often enough. So the ranking uses relevance alone, but the naming sees the keys.
"""

import argparse
import gzip
import json
import tempfile
from pathlib import Path

import conspect

REVIEWED = (100, 300, 1000)
CONVINCING = 0.25  # the share of an entry's matches that makes the stand-in keep it
SEEDS = {
    "PerpInd": ["terrorists", "guerrillas", "gunmen", "attackers", "assassins"],
    "PerpOrg": ["fmln", "eln", "farc", "mrta", "cartel"],
    "Target": ["embassy", "bank", "bridge", "pipeline", "building"],
    "Victim": ["mayor", "priest", "judge", "senator", "journalist"],
    "Weapon": ["bomb", "dynamite", "grenade", "rocket", "explosives"],
}


def report(name: str, dictionary: Path, muc4: Path) -> None:
    score = conspect.evaluate_model(muc4 / "dev.jsonl.gz", using=dictionary)[-1]
    print(f"{name:45} P {score.precision:.3f}  R {score.recall:.3f}  F1 {score.f1:.3f}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("muc4", type=Path)
    muc4 = parser.parse_args().muc4
    train = muc4 / "train.jsonl.gz"
    with tempfile.TemporaryDirectory() as scratch, gzip.open(train) as lines:
        keyed, ranked, grown, labels = (Path(scratch, n) for n in ("k", "r", "g", "labels.jsonl"))
        records = ({n: r[n] for n in ("id", "text", "relevant")} for r in map(json.loads, lines))
        labels.write_text("".join(json.dumps(record) + "\n" for record in records))

        conspect.learn_dictionary(train, keyed, evidence=False)
        report("wanted strings, patterns alone", keyed, muc4)

        by_precision = sorted(conspect.dictionary_entries(keyed), key=lambda e: e.precision)
        best = {entry.key.partition("/")[2]: entry for entry in by_precision}
        conspect.learn_dictionary(labels, ranked)
        entries = conspect.dictionary_entries(ranked)
        for count in REVIEWED:
            decisions = [
                conspect.Decision(entry.key, role=known.role)
                for entry in entries[:count]
                if (known := best.get(entry.key.partition("/")[2]))
                if known.precision >= CONVINCING
            ]
            conspect.review(ranked, decisions)
            report(f"relevance, {count} reviewed, {len(decisions)} kept", ranked, muc4)

        conspect.learn_dictionary(labels, grown, seeds=SEEDS)
        report("five seeds a role, no review", grown, muc4)
        for role in SEEDS:
            own = (e for e in conspect.dictionary_entries(grown) if e.role == role)
            print(f"  {role}:", ", ".join([e.trigger for e in own if e.slot == "phrase"][:20]))


if __name__ == "__main__":
    main()
