"""Opening a tokenizer and an ONNX graph, and writing the protobuf that such a graph is made of."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

TYPES = {"float32": 1, "uint8": 2, "int8": 3, "int32": 6, "int64": 7}
"""As onnx.proto numbers them, like the fields of a graph."""


def open_tokenizer(vocabulary: Path, most: int | None) -> Any:
    """A tokenizer that pads nothing, and cuts a text at `most` tokens."""
    from tokenizers import Tokenizer, Truncation

    tokenizer = Tokenizer.from_file(str(vocabulary))
    tokenizer.padding, tokenizer.truncation = None, Truncation(most) if most else None
    return tokenizer.compile()


def open_session(model: Path | bytes, *, shares_memory: bool = False) -> Any:
    """An ONNX session on one thread: callers run whole texts in parallel, which scales better.

    It keeps the memory of its largest call, alone or with every other session that `shares_memory`.
    """
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, as onnxruntime is imported
    import onnxruntime

    onnxruntime.disable_telemetry_events()  # for a program that imported it before us
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    options.log_severity_level = 3
    if shares_memory:
        _register_arena()
        options.add_session_config_entry("session.use_env_allocators", "1")
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])


def integer_product(matrix: NDArray[np.int8]) -> Callable[[NDArray[np.uint8]], NDArray[np.int32]]:
    """What multiplies rows of bytes by a matrix, with the processor's best instructions."""
    node = field(1, "rows") + field(1, "matrix") + field(4, "MatMulInteger")
    return _operator(node, {"rows": "uint8"}, "int32", initializer("matrix", matrix))


@cache
def attention(heads: int) -> Callable[..., NDArray[np.float32]]:
    """Multi-head attention, from one batch's queries, keys, values, and biases of the scores."""
    names = ("queries", "keys", "values", "", "", "biases")  # an empty name skips an input
    node = b"".join(field(1, name) for name in names) + field(4, "MultiHeadAttention")
    node += field(7, "com.microsoft") + field(
        5, field(1, "num_heads") + field(3, heads) + field(20, 2)
    )
    return _operator(node, dict.fromkeys(filter(None, names), "float32"), "float32")


def _operator(
    node: bytes, inputs: Mapping[str, str], output: str, constants: bytes = b""
) -> Callable[..., NDArray[Any]]:
    """A graph of one node as a function, given the types of its inputs and of its output."""

    def typed(name: str, kind: str) -> bytes:
        return field(1, name) + field(2, field(1, field(1, TYPES[kind])))

    graph = field(1, node + field(2, "output")) + field(2, "operator") + constants
    graph += b"".join(field(11, typed(*each)) for each in inputs.items())
    graph += field(12, typed("output", output))
    session = open_session(field(1, 8) + OPSETS + field(7, graph), shares_memory=True)
    return lambda *given: session.run(["output"], dict(zip(inputs, given, strict=True)))[0]


@cache
def _register_arena() -> None:
    """malloc would hand large results back to the system, and fault their pages in again."""
    import onnxruntime as ort

    memory = ort.OrtMemoryInfo(
        "Cpu", ort.OrtAllocatorType.ORT_ARENA_ALLOCATOR, 0, ort.OrtMemType.DEFAULT
    )
    with suppress(RuntimeError):  # the program has registered one of its own
        ort.create_and_register_allocator(memory, ort.OrtArenaCfg(0, -1, -1, -1))


def initializer(name: str, values: NDArray[Any]) -> bytes:
    """A named constant, as a field of a graph."""
    sizes = b"".join(field(1, size) for size in values.shape)
    head = sizes + field(2, TYPES[values.dtype.name]) + field(8, name)
    return field(5, head + field(9, values.tobytes()))


def field(number: int, value: int | str | bytes) -> bytes:
    """One field of a protobuf message: a whole number, a text, or another message."""
    if isinstance(value, int):
        return _varint(number << 3) + _varint(value)
    content = value.encode() if isinstance(value, str) else value
    return _varint(number << 3 | 2) + _varint(len(content)) + content


def _varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + _varint(value >> 7)


OPSETS = field(8, field(2, 17)) + field(8, field(1, "com.microsoft") + field(2, 1))
"""The sets of operators that our graphs use, as fields of a model."""
