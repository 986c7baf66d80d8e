"""Gather real text for the benchmarks from Debian packages: documentation and dictionaries.

apt-get download linux-doc-6.1 python3.11-doc dict-gcide
for package in *.deb; do dpkg -x "$package" unpacked; done
python benchmarks/corpus.py unpacked corpus
"""

import argparse
import gzip
from collections.abc import Iterator
from pathlib import Path

DICTIONARY_LINES = 1500  # a file; about as long as a chapter
SUFFIXES = (".md", ".rst", ".txt")


def text_of(path: Path) -> str:
    data = path.read_bytes()
    return (gzip.decompress(data) if path.suffix in (".gz", ".dz") else data).decode(
        errors="replace"
    )


def documentation(package: Path) -> Iterator[tuple[Path, str]]:
    """A package's Sphinx sources, or if it has none, its text files."""
    sources = next(package.rglob("_sources"), None)
    for path in (sources or package).rglob("*"):
        name = Path(package.name, path.relative_to(sources or package))
        name = name.with_suffix("") if sources or name.suffix == ".gz" else name
        if path.is_file() and not path.is_symlink() and name.suffix in SUFFIXES:
            yield name, text_of(path)


def chapters(dictionary: Path) -> Iterator[tuple[Path, str]]:
    lines, name = text_of(dictionary).splitlines(keepends=True), dictionary.name.split(".")[0]
    for start in range(0, len(lines), DICTIONARY_LINES):
        yield Path(name, f"{start:07}.txt"), "".join(lines[start : start + DICTIONARY_LINES])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the folder that holds usr/share")
    parser.add_argument("output", type=Path)
    parser.add_argument("--every", type=int, default=1, help="keep one file of so many")
    arguments = parser.parse_args()
    texts = {}
    for package in arguments.root.glob("usr/share/doc/*"):
        texts.update(() if package.is_symlink() else documentation(package))
    for dictionary in arguments.root.glob("usr/share/dictd/*.dict.dz"):
        texts.update(chapters(dictionary))
    kept = sorted(texts.items())[:: arguments.every]
    for name, text in kept:
        (arguments.output / name).parent.mkdir(parents=True, exist_ok=True)
        (arguments.output / name).write_text(text, "utf-8")
    print(f"{len(kept):,} files, {sum(len(text.split()) for _, text in kept):,} words")


if __name__ == "__main__":
    main()
