import gzip
import io
import struct
import subprocess
import sys
import time

import openpyxl
import pytest

from conspect.reading.archives import Allowance
from conspect.reading.limits import MAX_TEXT_BYTES, MEGABYTE
from conspect.reading.passages import split_passages
from conspect.records import Document

CAPPED_READ = """
import resource, sys
from conspect.reading.files import read_file
from conspect.records import Columns
resource.setrlimit(resource.RLIMIT_AS, (600 << 20, 600 << 20))
resource.setrlimit(resource.RLIMIT_CPU, (20, 20))
for name in sys.argv[1:]:
    print(*(item.message for item in read_file(name, open(name, "rb"), Columns())))
"""


def outcomes(items):
    return [item.id if isinstance(item, Document) else (item.source, item.cause) for item in items]


def with_stated_size(archive, size):
    at = archive.rindex(b"PK\x01\x02") + 24
    return archive[:at] + struct.pack("<I", size) + archive[at + 4 :]


def test_a_zip_gives_its_members_and_reports_the_bad_ones(read, zipped):
    members = {
        "b/notes.md": "Notes.",
        "a.pdf": "not one",
        "../up.txt": "Up.",
        "__MACOSX/b/._notes.md": "x",
        "c.zip": zipped({"r.jsonl.gz": gzip.compress(b'{"id": "own", "text": "x"}')}),
    }
    assert outcomes(read("z.zip", zipped(members))) == [
        ("z.zip/a.pdf", "damaged"),
        "z.zip/b/notes.md",
        "own",
        "z.zip/up.txt",
    ]


def test_archives_nest_three_deep(read, zipped):
    three = zipped({"2.zip": zipped({"3.zip": zipped({"a.txt": "x", "4.zip": zipped({})})})})
    assert outcomes(read("1.zip", three)) == [
        ("1.zip/2.zip/3.zip/4.zip", "too_large"),
        "1.zip/2.zip/3.zip/a.txt",
    ]


def test_an_encrypted_member_needs_a_password(read, zipped):
    archive = bytearray(zipped({"a.txt": "x"}))
    archive[archive.rindex(b"PK\x01\x02") + 8] |= 1
    assert outcomes(read("z.zip", bytes(archive))) == [("z.zip/a.txt", "password_protected")]


@pytest.mark.parametrize("name", ["a.zip", "a.docx", "a.pptx", "a.xlsx"])
def test_gigabytes_are_refused_before_they_are_unpacked(read, zipped, name):
    archive = with_stated_size(zipped({"a.txt": "x"}), 3 << 30)
    assert outcomes(read(name, archive)) == [(name, "too_large")]


def test_a_member_that_understates_its_size_is_damaged(read, zipped):
    archive = with_stated_size(zipped({"a.txt": "x" * MEGABYTE}), 10)
    assert outcomes(read("a.zip", archive)) == [("a.zip/a.txt", "damaged")]


def test_inner_archives_share_one_allowance(read, zipped, monkeypatch):
    monkeypatch.setattr("conspect.reading.files.Allowance", lambda: Allowance(size=15_000))
    inner = zipped({"a.txt": "x" * 10_000})
    members = {"1.zip": inner, "2.zip": inner, "3.txt.gz": gzip.compress(b"x" * 10_000)}
    assert outcomes(read("a.zip", zipped(members))) == [
        "a.zip/1.zip/a.txt",
        ("a.zip/2.zip", "too_large"),
        ("a.zip/3.txt.gz", "too_large"),
    ]


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap")
def test_gzipped_gigabytes_are_refused_under_a_cap_on_memory_and_time(tmp_path):
    names = [tmp_path / name for name in ("a.txt.gz", "a.jsonl.gz", "a.csv.gz")]
    for name in names:
        name.write_bytes(gzip.compress(b"x" * MEGABYTE) * 4000)
    ran = subprocess.run(
        [sys.executable, "-c", CAPPED_READ, *names], capture_output=True, text=True
    )
    assert ran.stdout.count(f"limit of {MAX_TEXT_BYTES // MEGABYTE} MB") == 3, ran


def test_two_far_cells_do_not_make_a_huge_sheet(read):
    book, out = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"], book.active["XFD1048576"] = "near", "far"
    book.save(out)
    assert outcomes(read("a.xlsx", out.getvalue())) == [("a.xlsx", "too_large")]


def test_deep_nesting_costs_only_its_record_or_file(read):
    lines = [f'{{"id": {n}, "text": "x", "m": {"[" * n}{"]" * n}}}' for n in (50, 500, 50_000)]
    assert outcomes(read("a.jsonl", "\n".join(lines))) == [
        "50",
        ("a.jsonl:2", "too_large"),
        ("a.jsonl:3", "damaged"),
    ]
    assert outcomes(read("a.xml", "<a>" * 5000 + "x" + "</a>" * 5000)) == [("a.xml", "too_large")]


def test_xml_entities_cannot_multiply(read):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(10))
    source = f'<!DOCTYPE a [<!ENTITY e0 "text">{entities}]><a>&e10;</a>'
    assert outcomes(read("a.xml", source)) == [("a.xml", "damaged")]


@pytest.mark.parametrize(
    ("suffix", "unit"),
    [
        *(("md", unit) for unit in ("[a](", "```{note}\n", "<a ", "<!--", " #", "\n ")),
        *(("txt", unit) for unit in ("\n", "$$\n", "\\[\n", "\f")),
        ("tex", "\\label{"),
        ("srt", " "),
    ],
)
def test_repeated_markup_takes_no_quadratic_time(read, suffix, unit):
    began = time.process_time()
    (item,) = read(f"a.{suffix}", "x\n\n" + unit * (100_000 // len(unit)) + "y ]( >")
    if isinstance(item, Document):
        split_passages(item)
    assert time.process_time() - began < 2


@pytest.mark.parametrize("name", ["a.html", "a.xml"])
def test_millions_of_tags_are_refused_before_a_tree_is_built(read, name):
    assert outcomes(read(name, "<p>a" * 2_000_001)) == [(name, "too_large")]
