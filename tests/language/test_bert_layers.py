"""Our own layers agree with plain floating point, whichever texts share a call."""

import subprocess
import sys

import numpy as np
import pytest
from scipy.special import erf, softmax

from conspect.language.bert_layers import Layer, Tokens
from conspect.language.embeddings import DEFAULT_MODEL, passage_embedder

WIDTH, INNER, HEADS = 60, 100, 3  # widths that are no multiple of a vector's length


def attention(queries, keys, values, counts):
    q, k, v = (x.reshape(len(x), HEADS, -1).swapaxes(0, 1) for x in (queries, keys, values))
    weights = softmax(q @ k.mT / np.sqrt(WIDTH / HEADS) + np.log(counts), axis=2)
    return (weights @ v).swapaxes(0, 1).reshape(queries.shape)


def test_a_layer_matches_plain_arithmetic_on_small_and_large_states():
    draw, weights = np.random.default_rng(0), {}
    shapes = {f"attention.self.{name}": (WIDTH, WIDTH) for name in ("query", "key", "value")}
    shapes |= {"attention.output.dense": (WIDTH, WIDTH), "intermediate.dense": (WIDTH, INNER)}
    for name, shape in (shapes | {"output.dense": (INNER, WIDTH)}).items():
        weights[f"x.{name}.weight"] = draw.integers(-63, 64, shape, np.int8)
        weights[f"x.{name}.scale"] = draw.uniform(0.001, 0.008, shape[1]).astype("f4")
        weights[f"x.{name}.bias"] = draw.normal(0, 0.3, shape[1]).astype("f4")
    for name in ("attention.output", "output"):
        for part, mean in (("weight", 1), ("bias", 0)):
            weights[f"x.{name}.LayerNorm.{part}"] = draw.normal(mean, 0.2, WIDTH).astype("f4")

    def dense(x, name):
        matrix, scale, bias = (weights[f"x.{name}.{part}"] for part in ("weight", "scale", "bias"))
        return x @ matrix * scale + bias

    def norm(x, name):
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        return x * weights[f"x.{name}.LayerNorm.weight"] + weights[f"x.{name}.LayerNorm.bias"]

    states = draw.normal(0, 1, (20, WIDTH)).astype("f4")
    states[0], states[1], states[2], states[3] = 0, abs(states[1]), -abs(states[2]), states[3] / 1e4
    counts = draw.integers(1, 9, len(states))
    given = [*(dense(states, name) for name in list(shapes)[:3]), counts]
    mixed = np.vstack([attention(*(x[text] for x in given)) for text in np.s_[:7, 7:8, 8:]])
    mixed = norm(states + dense(mixed, "attention.output.dense"), "attention.output")
    inner = dense(mixed, "intermediate.dense")
    expected = norm(mixed + dense(inner * (1 + erf(inner / 2**0.5)) / 2, "output.dense"), "output")
    tokens = Tokens.of(states, np.array([7, 1, 12]))._replace(log_counts=np.log(counts, dtype="f4"))
    found = Layer(weights.get, "x", HEADS)(tokens, tokens).states
    assert found == pytest.approx(expected, abs=0.1)
    assert abs(found - expected).mean() < 0.015


def test_a_passages_vector_does_not_depend_on_its_batch(fast_course):
    texts = ["", "Otters swim.", "the " * 300]
    texts += [passage.text for passage in fast_course.snapshot().passages(range(10))]
    embed = passage_embedder(DEFAULT_MODEL).embed
    assert (embed(texts) == np.concatenate([embed([text]) for text in texts])).all()


def test_embedding_needs_no_numba_once_it_is_compiled():
    passage_embedder(DEFAULT_MODEL).embed(["Bees make honey."])
    program = """
import sys
from conspect.language.embeddings import DEFAULT_MODEL, passage_embedder
passage_embedder(DEFAULT_MODEL).embed(["Otters swim."])
print("numba" in sys.modules)
"""
    assert subprocess.check_output([sys.executable, "-c", program]).strip() == b"False"
