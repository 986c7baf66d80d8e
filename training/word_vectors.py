"""Train the shipped lexicon: a skip-gram vector and three clusters for each word of some texts.

    python training/word_vectors.py --start PATH/TO/en_core_web_lg-3.8.0 TEXT...

A text is a gzipped JSON Lines file with a `text` field, or a dictd dictionary (`.dict.dz`).
The network's input layer starts from the pretrained table. Reading that table needs spaCy.
"""

import argparse
import gzip
import json
import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

import numba
import numpy as np
import srsly
from sklearn.cluster import MiniBatchKMeans
from spacy.strings import hash_string

OUTPUT = Path(__file__).parent.parent / "src/conspect/language/lexicon.npz"
LEAST_COUNT = 4  # a rarer word has too few contexts to be trained
DIMENSIONS = 128
EPOCHS = 5
RATE = 0.02
WINDOW = 4
NEGATIVES = 5
COMMON = 1e-4  # words above this frequency are sampled down
PARTS = 32  # a vector is stored as one byte for each part: product quantization
CLUSTERS = (40, 250, 1500)

WORD = re.compile(r"[a-z]+|'s\b|[.,;:!?()$%&-]")
MARKUP = re.compile(r"\[[^\]]*\]|\\[^\\]*\\|\S+@\S+")  # pronunciations, etymologies, addresses


def texts(path: Path) -> Iterator[str]:
    with gzip.open(path, "rt", encoding="utf-8", errors="replace") as lines:
        if path.suffix == ".dz":
            yield from lines.read().split("\n\n")
        else:
            yield from (json.loads(line)["text"] for line in lines)


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def principal(vectors: np.ndarray) -> np.ndarray:
    """The principal components, half whitened so that no few directions rule a cosine."""
    centred = unit(vectors) - unit(vectors).mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    projected = centred @ axes[:, -DIMENSIONS:] / variances[-DIMENSIONS:] ** 0.25
    return unit(projected).astype(np.float32)


@numba.njit(fastmath=True)
def skip_gram(stream, inputs, outputs, noise, rate):
    """One pass of skip-gram with negative sampling."""
    change = np.zeros(inputs.shape[1], np.float32)
    draw = np.random.randint(len(noise))
    for at in range(WINDOW, len(stream) - WINDOW):
        vector = inputs[stream[at]]
        reach = np.random.randint(1, WINDOW + 1)
        for near in range(at - reach, at + reach + 1):
            if near == at:
                continue
            change[:] = 0
            for sample in range(NEGATIVES + 1):
                draw = (draw + 1) % len(noise)
                context = outputs[noise[draw] if sample else stream[near]]
                score = np.float32(0)
                for d in range(len(vector)):
                    score += vector[d] * context[d]
                step = np.float32(rate * ((sample == 0) - 1 / (1 + np.exp(-score))))
                for d in range(len(vector)):
                    change[d] += step * context[d]
                    context[d] += step * vector[d]
            for d in range(len(vector)):
                vector[d] += change[d]


@numba.njit
def seed_kernels(seed):
    np.random.seed(seed)


def trained(stream: np.ndarray, start: np.ndarray) -> np.ndarray:
    random = np.random.default_rng(0)
    seed_kernels(0)
    shares = np.bincount(stream) / len(stream)
    noise = random.choice(len(shares), 5_000_000, p=shares**0.75 / (shares**0.75).sum())
    inputs, outputs = 4 * start, np.zeros_like(start)
    for epoch in range(EPOCHS):
        kept = stream[random.random(len(stream)) < np.sqrt(COMMON / shares)[stream]]
        runs = kept[: len(kept) // 500 * 500].reshape(-1, 500)
        rate = RATE * (1 - epoch / EPOCHS)
        skip_gram(random.permutation(runs).ravel(), inputs, outputs, noise, rate)
    print(f"mean cosine to the start: {(unit(inputs) * start).sum(axis=1).mean():.2f}")
    # Each part of the stored vector gets strong and weak components alike.
    return principal(inputs)[:, np.arange(DIMENSIONS).reshape(-1, PARTS).T.ravel()]


def k_means(vectors: np.ndarray, k: int) -> MiniBatchKMeans:
    model = MiniBatchKMeans(k, init="random", batch_size=4096, max_iter=4, random_state=0)
    return model.fit(np.ascontiguousarray(vectors))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--start", type=Path, required=True)
    parser.add_argument("texts", type=Path, nargs="+")
    arguments = parser.parse_args()
    tokens = [
        word
        for path in arguments.texts
        for text in texts(path)
        for word in WORD.findall(MARKUP.sub(" ", text.lower()))
    ]
    rows = srsly.read_msgpack(arguments.start / "vocab/key2row")
    counts = Counter(tokens).most_common()
    words = [word for word, count in counts if count >= LEAST_COUNT and hash_string(word) in rows]
    numbers = {word: number for number, word in enumerate(words)}
    stream = np.array([numbers[word] for word in tokens if word in numbers], np.int32)
    print(f"{len(words):,} words, {len(stream):,} tokens")
    table = np.load(arguments.start / "vocab/vectors", mmap_mode="r")
    vectors = trained(stream, principal(table[[rows[hash_string(word)] for word in words]]))
    parts = [k_means(part, 256) for part in np.split(vectors, PARTS, axis=1)]
    np.savez_compressed(
        OUTPUT,
        words=np.frombuffer("\n".join(words).encode(), np.uint8),
        codes=np.stack([part.labels_ for part in parts], axis=1).astype(np.uint8),
        centres=np.stack([part.cluster_centers_ for part in parts]).astype(np.float32),
        clusters=np.stack([k_means(vectors, k).labels_ for k in CLUSTERS], 1).astype(np.int16),
    )


if __name__ == "__main__":
    main()
