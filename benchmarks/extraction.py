"""Words per CPU second of `extract` against spaCy's whole small pipeline, and the time to learn.

Both sides go from raw text to their findings on one thread, in a process of their own, with the
models already loaded. The words are counted between white space. Each model is first learned by
the command, from a sample of the data, or with `--full` from all of it (some minutes).

    python benchmarks/extraction.py DATA --peers-python PATH

DATA holds muc4/, entities/ and relations/. The texts are MUC-4's development reports.
"""

import argparse
import gzip
import json
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from analysis import speed

SPACY_BATCHES = (4, 32)  # The peer gets the better of these.
SLOW_SHARE = 5  # Models of relations read one in so many of the texts.

# Each model: what it is, its examples, how many lines of those make a sample, and its options.
MODELS = {
    "dictionary": ("dictionary", "muc4/train.jsonl.gz", 100, []),
    "entities": ("entities", "entities/train.bio", 10_000, []),
    "relations": ("relations", "relations/train.jsonl.gz", 500, []),
    "relations --fast": ("relations", "relations/train.jsonl.gz", 500, ["--fast"]),
}


def lines_of(path: Path) -> list[str]:
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as lines:
        return list(lines)


def learn(name: str, data: Path, full: bool, scratch: Path) -> tuple[Path, str]:
    """The model's file, and what it took to learn."""
    kind, examples, sample, options = MODELS[name]
    source, model = scratch / Path(examples).name.removesuffix(".gz"), scratch / "model"
    source.write_text("".join(lines_of(data / examples)[: None if full else sample]), "utf-8")
    model.unlink(missing_ok=True)
    command = [Path(sys.executable).with_name("conspect"), "learn", kind, source, "-o", model]
    before, started = resource.getrusage(resource.RUSAGE_CHILDREN), time.perf_counter()
    subprocess.run([*command, *options], check=True, stdout=subprocess.DEVNULL)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu = after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime
    return model, f"learned in {time.perf_counter() - started:.0f} s ({cpu:.0f} CPU s)"


def time_conspect(model: str, texts: list[str]) -> float:
    import conspect

    with tempfile.TemporaryDirectory() as scratch, conspect.Library(scratch, jobs=1) as verbs:
        for some in (texts[:2], texts):
            source = Path(scratch, "texts.jsonl")
            source.write_text("".join(json.dumps({"text": text}) + "\n" for text in some))
            started = time.process_time()
            verbs.extract(source, using=model)
    return time.process_time() - started


def time_spacy(batch: int, texts: list[str]) -> float:
    import spacy

    pipeline = spacy.load("en_core_web_sm")
    list(pipeline.pipe(texts[:2]))
    started = time.process_time()
    for document in pipeline.pipe(texts, batch_size=batch):
        list(document.ents)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", type=Path)
    parser.add_argument("--peers-python", required=True, help="a Python with spaCy and its model")
    parser.add_argument("--documents", type=int, default=150)
    parser.add_argument("--full", action="store_true", help="learn from all the training data")
    options = parser.parse_args()
    reports = lines_of(options.data / "muc4/dev.jsonl.gz")[: options.documents]
    texts = [json.loads(line)["text"] for line in reports]
    peer = max(
        speed(options.peers_python, __file__, texts, "spacy", batch) for batch in SPACY_BATCHES
    )
    print(f"{'spaCy':17}{peer:8,.0f} words per CPU second")
    with tempfile.TemporaryDirectory() as scratch:
        for name in ("names", *MODELS):
            model: object = name
            took = "ships"
            if name in MODELS:
                model, took = learn(name, options.data, options.full, Path(scratch))
            some = texts[::SLOW_SHARE] if name.startswith("relations") else texts
            ours = speed(sys.executable, __file__, some, "conspect", model)
            print(f"{name:17}{ours:8,.0f} {ours / peer:5.2f} times spaCy; {took}", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--child"]:
        given, (side, setting) = json.load(sys.stdin), sys.argv[2:]
        print(time_spacy(int(setting), given) if side == "spacy" else time_conspect(setting, given))
    else:
        main()
