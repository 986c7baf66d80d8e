"""Kernels that are loaded without numba."""

import subprocess
import sys

import numpy as np
import pytest

from conspect.language.scanner import _hash_lines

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


def test_a_kernel_is_compiled_once_and_again_when_its_source_changes(tmp_path):
    def printed(factor):
        (program := tmp_path / "program.py").write_text(f"FACTOR = {factor}\n{PROGRAM}")
        return subprocess.check_output([sys.executable, program], text=True).strip()

    assert printed(2) == "6 1.0 2.0 3.0 2.0 3.0 4.0 True"
    assert printed(2) == "6 1.0 2.0 3.0 2.0 3.0 4.0 False"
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
