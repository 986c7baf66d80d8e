"""Build the shipped lexicon: a compressed vector and three clusters for each common word.

    python training/word_vectors.py PATH/TO/en_core_web_lg-3.8.0

It needs spaCy, scikit-learn and wordfreq, and takes under a minute.
"""

import argparse
from pathlib import Path

import numpy as np
import srsly
from sklearn.cluster import MiniBatchKMeans
from spacy.strings import hash_string
from wordfreq import top_n_list

OUTPUT = Path(__file__).parent.parent / "src/conspect/language/lexicon.npz"
WORDS = 90_000  # more reach rarer names, at 40 bytes each
DIMENSIONS = 128
PARTS = 32  # a vector is stored as one byte for each part: product quantization
CLUSTERS = (40, 250, 1500)


def common_words(model: Path) -> tuple[list[str], np.ndarray]:
    rows = srsly.read_msgpack(model / "vocab/key2row")
    marks = list(".,;:!?'\"()-/&$%@") + ["'s", "n't"]
    listed = dict.fromkeys([*marks, *top_n_list("en", 2 * WORDS)])
    words = [word for word in listed if hash_string(word) in rows][:WORDS]
    vectors = np.load(model / "vocab/vectors", mmap_mode="r")
    return words, vectors[[rows[hash_string(word)] for word in words]]


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def reduced(vectors: np.ndarray) -> np.ndarray:
    """The principal components, half whitened so that no few directions rule a cosine."""
    centred = unit(vectors) - unit(vectors).mean(axis=0)
    variances, axes = np.linalg.eigh(centred.T @ centred)
    kept = slice(-DIMENSIONS, None)
    projected = unit(centred @ axes[:, kept] / variances[kept] ** 0.25)
    # Each part gets strong and weak components alike.
    return projected[:, np.arange(DIMENSIONS).reshape(-1, PARTS).T.ravel()]


def k_means(vectors: np.ndarray, k: int) -> MiniBatchKMeans:
    return MiniBatchKMeans(k, init="random", batch_size=4096, max_iter=4, random_state=0).fit(
        vectors
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    words, vectors = common_words(parser.parse_args().model)
    vectors = reduced(vectors)
    parts = [k_means(np.ascontiguousarray(p), 256) for p in np.split(vectors, PARTS, axis=1)]
    np.savez_compressed(
        OUTPUT,
        words=np.frombuffer("\n".join(words).encode(), np.uint8),
        codes=np.stack([part.labels_ for part in parts], axis=1).astype(np.uint8),
        centres=np.stack([part.cluster_centers_ for part in parts]).astype(np.float32),
        clusters=np.stack([k_means(vectors, k).labels_ for k in CLUSTERS], 1).astype(np.int16),
    )


if __name__ == "__main__":
    main()
