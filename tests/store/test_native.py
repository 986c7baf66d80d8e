"""Kernels that are loaded without numba."""

import copy
import gc
import subprocess
import sys

import numpy as np
import pytest

from conspect.language.scanner import _hash_lines
from conspect.native import _Native

PROGRAM = """
import sys
from typing import NamedTuple
import numpy as np
from conspect.native import native

class Line(NamedTuple):
    slope: float
    offsets: np.ndarray

@native
def scaled(number, slope) -> float:
    return FACTOR * slope * number

@native
def draw(line, grid) -> int:
    for row in range(len(grid)):
        for column in range(grid.shape[1]):
            grid[row, column] = scaled(column, line.slope) + line.offsets[row]
    return grid.size

grid = np.zeros((2, 3), np.float32)
print(draw(Line(0.5, np.array([9, 1, 2], np.int16)[1:]), grid), *grid.flat, "numba" in sys.modules)
"""


def test_a_kernel_is_compiled_once_and_again_when_its_code_is_damaged_or_its_source_changes(
    tmp_path,
):
    def printed(factor):
        (program := tmp_path / "program.py").write_text(f"FACTOR = {factor}\n{PROGRAM}")
        return subprocess.check_output([sys.executable, program], text=True).strip()

    assert printed(2) == "6 1.0 2.0 3.0 2.0 3.0 4.0 True"
    assert printed(2) == "6 1.0 2.0 3.0 2.0 3.0 4.0 False"
    for harm in (lambda code: code[: len(code) // 2], lambda code: code[:70] + b"harm" + code[74:]):
        (kept,) = tmp_path.glob("__pycache__/*.o")
        kept.write_bytes(harm(kept.read_bytes()))
        assert printed(2) == "6 1.0 2.0 3.0 2.0 3.0 4.0 True"
    assert printed(4) == "6 1.0 3.0 5.0 2.0 4.0 6.0 True"


def test_an_array_with_gaps_is_refused():
    with pytest.raises(TypeError, match="contiguous"):
        _hash_lines(np.zeros(4, np.uint8)[::2], np.empty(2, np.uint64))


def test_indexing_and_searching_need_no_numba(tmp_path):
    (tmp_path / "bees.txt").write_text("Bees make honey in café2 hives.")
    program = """
import sys, conspect
with conspect.Library(sys.argv[1]) as library:
    library.index("bees.txt", fast=True)
    library.search("honey hives")
    for count in (1, 100):
        library.rank(["honey"] * count, ranker="bm25")
print("numba" in sys.modules)
"""
    runs = [subprocess.check_output([sys.executable, "-c", program, name]) for name in "ab"]
    assert runs[1].strip() == b"False"


def test_numba_makes_the_call_if_its_convention_is_another(tmp_path):
    other = "import conspect.native\nconspect.native._c_types = lambda kind: ()\nFACTOR = 2\n"
    (program := tmp_path / "program.py").write_text(other + PROGRAM)
    printed = subprocess.check_output([sys.executable, program], text=True)
    assert printed.strip() == "6 1.0 2.0 3.0 2.0 3.0 4.0 True"


def arrays_in(value):
    if isinstance(value, tuple):
        return [array for item in value for array in arrays_in(item)]
    return [value] if isinstance(value, np.ndarray) else []


def test_every_kernel_does_what_it_does_when_numba_calls_it(library_of, monkeypatch):
    call, compared = _Native.__call__, set()

    def both(kernel, *arguments):
        if kernel in compared:
            return call(kernel, *arguments)
        copies = copy.deepcopy(arguments)
        result = call(kernel, *arguments)
        assert result == (kernel._plain(*copies) or 0)
        for ours, theirs in zip(arrays_in(arguments), arrays_in(copies), strict=True):
            slack = 1e-3 if kernel._fastmath else 0  # its sums may be taken in any order
            assert np.array_equal(ours, theirs, equal_nan=True) or (
                slack
                and np.allclose(ours, theirs, slack, slack if ours.dtype.kind == "f" else 1, True)
            ), kernel.__name__
        compared.add(kernel)
        return result

    monkeypatch.setattr(_Native, "__call__", both)
    monkeypatch.setattr("conspect.search.dense.EXACT_ROWS", 1)
    texts = {
        f"d{n}": f"Bees make honey in café{n} hives, and bees guard it. " * n for n in range(1, 20)
    }
    library = library_of(texts, fast=False)
    library.search("Why do bees make honey?")
    for count in (1, 100):
        library.rank(["honey hives"] * count, ranker="bm25")
    library.cluster()
    kernels = {each for each in gc.get_objects() if type(each) is _Native}
    called = {name for each in kernels for name in each.py_func.__code__.co_names}
    assert {each.__name__ for each in kernels - compared} <= called | {"gain"}
