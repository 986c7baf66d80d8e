"""How well and how fast are PDFs read? Needs Poppler's pdftotext.

python benchmarks/pdfs.py text FOLDER    words that differ from pdftotext's, and the worst files
python benchmarks/pdfs.py speed FOLDER   CPU time of `index --fast`, beside PDFium's bare text
python benchmarks/pdfs.py ocr FOLDER     word error rate and speed, on pages drawn as pictures
"""

import argparse
import io
import random
import re
import resource
import subprocess
import sys
import tempfile
import time
import unicodedata
from collections import Counter
from pathlib import Path
from statistics import median

import pypdfium2 as pdfium
from PIL import Image, ImageFilter
from rapidfuzz.distance import Levenshtein

from conspect.reading.pdf.document import read_pdf, read_picture
from conspect.reading.scans import Scans

BARE = """
import pathlib, sys, pypdfium2
for path in sorted(pathlib.Path(sys.argv[1]).glob("*.pdf")):
    for page in pypdfium2.PdfDocument(path):
        page.get_textpage().get_text_range()
"""


def words(text: str) -> list[str]:
    """Words as pdftotext has them, with scripts run into what they follow."""
    return re.findall(
        r"[^\W_]+", unicodedata.normalize("NFKC", re.sub(r"[_^]\{", "", text)).lower()
    )


def compare_text(folder: Path) -> None:
    rows = []
    for path in sorted(folder.glob("*.pdf")):
        theirs = subprocess.run(["pdftotext", path, "-"], capture_output=True, check=True).stdout
        expected = Counter(words(theirs.decode()))
        with Scans(wanted=()):  # no OCR
            found = Counter(words(read_pdf(path.read_bytes()).text))
        rows.append((path.name, expected.total(), expected - found, found - expected))
    rows.sort(key=lambda row: -(row[2].total() + row[3].total()) / max(row[1], 1))
    for name, count, missing, extra in rows[:10]:
        print(f"{name}: {count:,} words, {missing.total():,} missing, {extra.total():,} extra")
        print("  missing", missing.most_common(8), "\n  extra", extra.most_common(8))
    total = sum(row[1] for row in rows)
    missing, extra = (sum(row[at].total() for row in rows) / total for at in (2, 3))
    print(f"{len(rows)} files, {total:,} words: {missing:.2%} missing, {extra:.2%} extra")


def cpu_seconds(*command: object) -> float:
    """The CPU time of a command and its workers."""
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run([sys.executable, *map(str, command)], check=True, capture_output=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def compare_speed(folder: Path) -> None:
    bare, indexing = [], []
    for _ in range(3):
        bare.append(cpu_seconds("-c", BARE, folder))
        with tempfile.TemporaryDirectory() as library:
            options = ("--fast", "--jobs", 1, "--library", library)
            indexing.append(cpu_seconds("-m", "conspect", "index", folder, *options))
    ratio = min(indexing) / min(bare)
    print(f"bare {min(bare):.1f}, index {min(indexing):.1f} CPU seconds: {ratio:.1f} times")


def compare_ocr(folder: Path, count: int = 12) -> None:
    """One page of prose from each of some files, clean and as a poor scan, against its own text."""
    chance = random.Random(0)
    paths = sorted(folder.glob("*.pdf"))
    errors, total, pages, seconds = Counter[str](), 0, 0, 0.0
    rates: list[float] = []
    for path in chance.sample(paths, len(paths)):
        source, single = pdfium.PdfDocument(path), pdfium.PdfDocument.new()
        single.import_pages(source, [len(source) // 2])
        single.save(saved := io.BytesIO())
        expected = words(read_pdf(saved.getvalue()).text)
        if sum(len(word) > 3 for word in expected) < 150 or pages == 2 * count:
            continue
        clean = single[0].render(scale=200 / 72, grayscale=True).to_pil()
        poor = clean.rotate(chance.uniform(-2, 2), Image.Resampling.BICUBIC, fillcolor=255)
        poor = poor.resize((poor.width * 3 // 4, poor.height * 3 // 4)).filter(
            ImageFilter.GaussianBlur(0.6)
        )
        total += len(expected)
        for name, picture, quality in (("clean", clean, 95), ("poor", poor, 30)):
            picture.save(file := io.BytesIO(), "JPEG", quality=quality)
            began = time.process_time()
            found = words(read_picture(file.getvalue()).text)
            seconds, pages = seconds + time.process_time() - began, pages + 1
            errors[name] += (wrong := Levenshtein.distance(expected, found))
            rates.append(wrong / len(expected))
            print(f"{path.name}, {name}: {wrong} errors in {len(expected)} words")
    overall = ", ".join(f"{name} {wrong / total:.1%}" for name, wrong in errors.items())
    print(f"word error rate: {overall}, median page {median(rates):.1%}")
    print(f"{60 * pages / seconds:.1f} pages a CPU minute")


if __name__ == "__main__":
    jobs = {"text": compare_text, "speed": compare_speed, "ocr": compare_ocr}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job", choices=list(jobs))
    parser.add_argument("folder", type=Path)
    arguments = parser.parse_args()
    jobs[arguments.job](arguments.folder)
