"""The fuzzer's checks, on its seeds and on every input that once failed them."""

import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest

fuzz = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("fuzz.py"))))

FOUND = [
    ("query-files", ".qry", b" .I 2\n.W\nOtters\n.I 4\n.W\nSeals\n"),
    ("dictionaries", ".dict", b"[A  b: c]\ntrigger: a\nslot: subject\nconditions: active"),
    ("annotations", ".bio", b"\tAcme\tB-ORG\n"),
]
FOUND_SLOW = [
    ("dictionaries", ".dict", (b"[A:b", b" ", b"c")),
    ("dictionaries", ".dict", (b"[", b" ", b"c")),
    ("filters", "any", (b"year>2", b" ", b"0")),
    ("filters", "any", (b"2", b"1", b"")),
    ("filters", "weight", (b"", b"a", b"=1")),
    ("passages", ".tex", (b"", b"\\section{B", b"")),
    ("passages", ".tex", (b"", b"\\begin{abstract}x ", b"")),
    ("query-files", ".qry", (b".I 1\n", b".W\nSeals\n", b"")),
]


@pytest.mark.parametrize("target", fuzz.TARGETS)
def test_each_seed_is_a_sound_input(target):
    check, seeds = fuzz.TARGETS[target]
    for form, seed in seeds:
        check(form, seed.encode())


@pytest.mark.parametrize(("target", "form", "data"), FOUND)
def test_what_broke_a_parser(target, form, data):
    fuzz.attempt(target, form, data)


@pytest.mark.parametrize(("target", "form", "parts"), FOUND_SLOW)
def test_what_made_a_parser_slow(target, form, parts):
    fuzz.stretch(target, form, parts)
