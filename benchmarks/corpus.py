"""Gather about ten million words of real text for the benchmarks.

apt-get download linux-doc-6.1 python3.11-doc dict-gcide
for package in *.deb; do dpkg -x "$package" unpacked; done
python benchmarks/corpus.py unpacked corpus
"""

import argparse
import gzip
from pathlib import Path

DICTIONARY_LINES = 1500  # a file; about as long as a chapter


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("root", type=Path, help="the folder that holds usr/share")
    parser.add_argument("output", type=Path)
    arguments = parser.parse_args()
    texts = {}
    for sources in {
        path.resolve() for path in arguments.root.glob("usr/share/doc/*/html/_sources")
    }:
        for path in sources.rglob("*.txt"):
            name = Path(sources.parts[-3], path.relative_to(sources)).with_suffix("")
            texts[name] = path.read_text("utf-8")
    packed = (arguments.root / "usr/share/dictd/gcide.dict.dz").read_bytes()
    lines = gzip.decompress(packed).decode(errors="replace").splitlines(keepends=True)
    for start in range(0, len(lines), DICTIONARY_LINES):
        texts[Path(f"gcide/{start:07}.txt")] = "".join(lines[start : start + DICTIONARY_LINES])
    for name, text in texts.items():
        (arguments.output / name).parent.mkdir(parents=True, exist_ok=True)
        (arguments.output / name).write_text(text, "utf-8")
    print(f"{len(texts):,} files, {sum(len(text.split()) for text in texts.values()):,} words")


if __name__ == "__main__":
    main()
