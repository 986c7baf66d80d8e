"""A search's result, as a terminal shows it."""

from __future__ import annotations

from conspect.answering.results import Hit, SearchResult
from conspect.cli.common import console, safe

MOST_REASONS = 12  # parts of a score that are named; --json has them all


def print_result(result: SearchResult, *, titled: bool) -> None:
    """Print the hits, under the query if it is one of several."""
    if titled:
        console().print(safe(f"{result.id}: {result.query}\n"), style="bold underline")
    if not result.hits:
        console().print("Nothing in the library matches.")
    for rank, hit in enumerate(result.hits, 1):
        _print_hit(rank, hit)


def _print_hit(rank: int, hit: Hit) -> None:
    from rich.padding import Padding
    from rich.text import Text

    place = [hit.library, hit.document, f"page {hit.page}" if hit.page else None]
    console().print(safe(f"{rank}. {hit.heading or hit.title or hit.document}"), style="bold")
    source = Text(safe(" · ".join([*filter(None, place), f"score {hit.score:.3f}"])), style="cyan")
    text = Text(safe(hit.text))
    for start, end in hit.highlights:
        text.stylize("bold yellow", start - hit.start, end - hit.start)
    blocks = [source, text]
    if hit.explanation:
        parts = list(hit.explanation.items())[:MOST_REASONS]
        blocks.append(Text(safe("  ".join(f"{k} {v:+.3f}" for k, v in parts)), style="magenta"))
    console().print(Padding(Text("\n").join(blocks), (0, 0, 1, 3), expand=False))
