"""How near does `auto` over three served libraries come to one merged library?

The data folder holds judged collections in BEIR layout: corpus.jsonl.gz, queries.jsonl, qrels.tsv.
"""

import argparse
import gzip
import tempfile
from contextlib import ExitStack
from pathlib import Path

import ir_measures
from measuring import print_table

import conspect
from conspect.reading.judgements import read_judgements, read_queries
from conspect.server.running import Server

MEASURE = ir_measures.nDCG @ 10


def compare(folder: Path, fast: bool, work: Path) -> list[str]:
    lines = gzip.decompress((folder / "corpus.jsonl.gz").read_bytes()).splitlines(keepends=True)
    small, half = len(lines) // 7, len(lines) // 2
    parts = {"merged": lines, "home": lines[:small], "near": lines[small:half], "far": lines[half:]}
    queries, judgements = (
        read_queries(folder / "queries.jsonl"),
        read_judgements(folder / "qrels.tsv"),
    )
    with ExitStack() as stack:
        libraries = {name: stack.enter_context(conspect.Library(work / name)) for name in parts}
        for name, part in parts.items():
            (work / f"{name}.jsonl").write_bytes(b"".join(part))
            libraries[name].index(work / f"{name}.jsonl", fast=fast)
        for name in ("near", "far"):
            url = stack.enter_context(Server(libraries[name]).in_background()).url
            libraries["home"].add_peer(name, url, libraries[name].create_token("home").token)
        scores, texts = [], list(queries.values())
        apart = [libraries["home"].rank_with_peers(text)[0] for text in texts]
        for rankings in (libraries["merged"].rank(texts), apart):
            run = {id: dict(ranking) for id, ranking in zip(queries, rankings, strict=True)}
            scores.append(ir_measures.calc_aggregate([MEASURE], judgements, run)[MEASURE])
    return [folder.name, *(f"{score:.3f}" for score in scores)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("collections", type=Path, nargs="+")
    parser.add_argument("--fast", action="store_true")
    arguments = parser.parse_args()

    def one(folder: Path) -> list[str]:
        with tempfile.TemporaryDirectory() as work:
            return compare(folder, arguments.fast, Path(work))

    print_table(["nDCG@10", "Merged", "Over peers"], map(one, arguments.collections))


if __name__ == "__main__":
    main()
