"""Writing a trained network as the 8-bit ONNX graphs and the lexicon that the package reads.

ONNX Runtime scales a layer's input to 8 bits by its range over the whole batch. Every input here
lies within [-1, 1], and gains two constant units at the ends of that range, called pins, so that
the scale is the same for every batch. Weights use 7 bits: processors without VNNI overflow at 8.
"""

import json
from collections import Counter, defaultdict
from pathlib import Path

import numpy as np
import onnx
import torch
from corpus import Example, Labels
from network import Student
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn
from torch.nn.functional import pad

from conspect.language.lemmas import lemma

PINS = torch.tensor([1.0, -1.0])
SATURATED = 30.0  # Drives a sigmoid or tanh to its limit.
ONNX_GATE_ORDER = [0, 3, 1, 2]
INT, FLOAT = TensorProto.INT32, TensorProto.FLOAT


class Graph:
    """An ONNX graph under construction. Values are names; arrays become constants."""

    def __init__(self, **inputs: tuple[int, list]) -> None:
        self.inputs = [helper.make_tensor_value_info(name, *kind) for name, kind in inputs.items()]
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []

    def add(self, operator: str, *inputs: object, **attributes: object) -> str:
        name = f"{operator}_{len(self.nodes)}"
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [name], **attributes))
        return name

    def linear(self, pinned: str, layer: nn.Linear, parts: int = 3) -> str:
        weights, scales = _quantize(_widen(layer.weight, parts), 63)
        inputs = (pinned, weights.T, scales, "", layer.bias)
        return self.add("DynamicQuantizeMatMul", *inputs, domain="com.microsoft")

    def bilstm(self, pinned: str, layer: nn.LSTM, parts: int) -> str:
        """States `[word, sentence, unit]`, with pins after each direction's units."""
        width = layer.hidden_size + len(PINS)
        inputs, input_scales = _quantize(_widen(_gates(layer, "weight_ih"), parts), 63)
        loops, loop_scales = _quantize(_widen(_gates(layer, "weight_hh"), 1), 63)
        biases = (_gates(layer, "bias_ih") + _gates(layer, "bias_hh")).view(2, 4, width)
        biases[:, :3, -2:], biases[:, 3, -2:] = SATURATED, SATURATED * PINS
        shape = self.add("Concat", [2], self.add("Shape", "lengths"), [width], axis=0)
        cells = self.add("Expand", pad(SATURATED * PINS, (width - 2, 0)), shape)
        zeros = np.zeros((2, 4 * width), np.int8)
        states = self.add(
            "DynamicQuantizeLSTM",
            *(pinned, inputs.mT, loops.mT, pad(biases.flatten(1), (0, 4 * width))),
            *("lengths", "", cells, "", input_scales, zeros, loop_scales, zeros),
            domain="com.microsoft",
            direction="bidirectional",
            hidden_size=width,
        )
        return self.add("Reshape", self.add("Transpose", states, perm=[0, 2, 1, 3]), [0, 0, -1])

    def save(self, path: Path, *outputs: tuple[str, int, list]) -> None:
        described = [helper.make_tensor_value_info(*output) for output in outputs]
        graph = helper.make_graph(self.nodes, path.stem, self.inputs, described, self.constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid("com.microsoft", 1)]
        onnx.save(helper.make_model(graph, opset_imports=operators, ir_version=8), path)

    def _constant(self, value: object) -> str:
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        self.constants.append(numpy_helper.from_array(array, f"constant_{len(self.constants)}"))
        return self.constants[-1].name


def _quantize(rows: Tensor, limit: int) -> tuple[Tensor, Tensor]:
    scales = rows.abs().amax(-1).clamp(min=1e-6) / limit
    return (rows / scales[..., None]).round().to(torch.int8), scales


def _widen(weights: Tensor, parts: int) -> Tensor:
    """Add zero columns where the input has its pins."""
    return pad(weights.unflatten(-1, (parts, -1)), (0, len(PINS))).flatten(-2)


def _gates(layer: nn.LSTM, name: str) -> Tensor:
    """Both directions' parameters in ONNX's order, with zero rows for the pins."""
    both = torch.stack([getattr(layer, f"{name}_l0{suffix}") for suffix in ("", "_reverse")])
    gates = both.view(2, 4, layer.hidden_size, -1)[:, ONNX_GATE_ORDER]
    return pad(gates, (0, 0, 0, len(PINS))).flatten(1, 2).squeeze(-1)


def _pinned(rows: Tensor) -> Tensor:
    """Rows that give pins once they are added to others and squashed."""
    return torch.cat([rows, (SATURATED * PINS).expand(len(rows), -1)], dim=1)


def _with_zero_pins(layer: nn.Linear) -> nn.Linear:
    wider = nn.Linear(layer.in_features, layer.out_features + len(PINS))
    wider.weight.copy_(pad(layer.weight, (0, 0, 0, len(PINS))))
    wider.bias.copy_(pad(layer.bias, (0, len(PINS))))
    return wider


def _write_encoder(network: Student, path: Path) -> None:
    graph = Graph(features=(INT, ["word", "sentence", 5]), lengths=(INT, ["sentence"]))
    words = network.from_vector(network.word_vectors) + network.words.weight
    table = pad(torch.cat([words, network.spellings.weight]), (0, len(PINS)))
    table, scales = _quantize(table, 127)
    rows = graph.add("Add", "features", np.array([0] + 4 * [len(words)], np.int32))
    vectors = graph.add("Cast", graph.add("Gather", table, rows), to=FLOAT)
    weights = graph.add("Unsqueeze", graph.add("Gather", scales, rows), [2])
    sums = graph.add("Squeeze", graph.add("MatMul", weights, vectors), [2])
    states = graph.add("Tanh", graph.add("Add", sums, _pinned(words.new_zeros(1, words.shape[1]))))
    inputs = states
    for number, layer in enumerate(network.encoder):
        states = graph.bilstm(states, layer, parts=2 if number else 1)
    states = graph.add("Concat", states, inputs, axis=2)
    tags = graph.add("ArgMax", graph.linear(states, network.tag), axis=2, keepdims=0)
    has_frame = graph.add("Squeeze", graph.linear(states, network.has_frame), [2])
    dependents = graph.add("Transpose", graph.linear(states, network.arc_dependent), perm=[1, 0, 2])
    heads = graph.add("Transpose", graph.linear(states, network.arc_head), perm=[1, 2, 0])
    arcs = graph.add("MatMul", dependents, heads)
    square = graph.add("Shape", arcs, start=1)
    arcs = graph.add("Add", arcs, graph.add("Slice", network.distance_scores(), [0, 0], square))
    graph.save(
        path,
        (states, FLOAT, ["word", "sentence", _state_width(network)]),
        (tags, TensorProto.INT64, ["word", "sentence"]),
        (has_frame, FLOAT, ["word", "sentence"]),
        (arcs, FLOAT, ["sentence", "word", "word"]),
    )


def _write_labeller(network: Student, labels: Labels, path: Path) -> None:
    """`heads`, `verbs` and `branches` index the states with their first two axes made one."""
    by_word, by_frame = (INT, ["word", "frame"]), (INT, ["frame"])
    graph = Graph(
        states=(FLOAT, ["word", "sentence", _state_width(network)]),
        heads=(INT, ["word", "sentence"]),
        **dict.fromkeys(["sentences", "verbs", "lengths"], by_frame),
        **dict.fromkeys(["branches", "places", "distances"], by_word),
    )
    flat = graph.add("Flatten", "states", axis=2)
    governors = graph.add("Gather", graph.linear(flat, network.relation_head), "heads")
    arcs = graph.add("Add", graph.linear("states", network.relation_dependent), governors)
    relations = graph.add("MatMul", graph.add("Relu", arcs), network.relation.weight.T)
    biases = network.relation.bias.clone()
    biases[labels.deprels.index("root")] = -1e4  # The tree says which word is the root.
    deprels = graph.add("ArgMax", graph.add("Add", relations, biases), axis=2, keepdims=0)

    words = graph.linear("states", _with_zero_pins(network.pair_word))
    branches = graph.linear(flat, _with_zero_pins(network.pair_branch))
    pairs = graph.add("Gather", words, "sentences", axis=1)
    for part in (
        graph.linear(graph.add("Gather", flat, "verbs"), _with_zero_pins(network.pair_verb)),
        graph.add("Gather", branches, "branches"),
        graph.add("Gather", _pinned(network.places.weight), "places"),
        graph.add("Gather", _pinned(network.distances.weight), "distances"),
    ):
        pairs = graph.add("Add", pairs, part)
    pairs = graph.add("Tanh", pairs)
    read = graph.linear(graph.bilstm(pairs, network.role_reader, parts=1), network.role, parts=2)
    scores = graph.add("Add", read, graph.linear(pairs, network.role_shortcut, parts=1))
    scores = graph.add("Softmax", scores, axis=2)
    graph.save(
        path,
        (deprels, TensorProto.INT64, ["word", "sentence"]),
        (graph.add("Transpose", scores, perm=[1, 0, 2]), FLOAT, ["frame", "word", "label"]),
    )


def _state_width(network: Student) -> int:
    return 3 * (network.size.state + len(PINS))


def lemma_exceptions(examples: list[Example], vocabulary: set[str]) -> dict[str, str]:
    """The usual lemma of each word and Penn tag for which the rules give another."""
    seen: dict[tuple[str, str], Counter[str]] = defaultdict(Counter)
    for example in examples:
        for word, tag, base in zip(example.words, example.tags, example.lemmas, strict=True):
            if base != "_" and not tag.split()[1].startswith("NNP"):
                seen[word.lower().replace("’", "'"), tag.split()[1]][base] += 1
    exceptions = {}
    for (word, tag), bases in sorted(seen.items()):
        base, count = bases.most_common(1)[0]
        base = base if base == "I" else base.lower()
        # The treebanks also mend typing errors in lemmas, and those are mostly seen once.
        trusted = count > 1 or (word in vocabulary and tag in ("NNS", "VBD", "VBN"))
        if trusted and base != lemma(word, tag, {}, vocabulary):
            exceptions[f"{word} {tag}"] = base
    return exceptions


@torch.no_grad()
def export(
    network: Student, vocabulary: list[str], labels: Labels, gold: list[Example], folder: Path
) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    _write_encoder(network, folder / "encoder.onnx")
    _write_labeller(network, labels, folder / "labeller.onnx")
    lemmas = lemma_exceptions(gold, set(vocabulary))
    lexicon = {"tags": labels.tags, "deprels": labels.deprels, "roles": labels.roles}
    lexicon |= {"lemmas": lemmas, "vocabulary": vocabulary}
    (folder / "lexicon.json").write_text(json.dumps(lexicon, separators=(",", ":")))
