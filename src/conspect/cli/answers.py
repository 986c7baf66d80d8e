"""A search's result, as a terminal shows it."""

from __future__ import annotations

from conspect.answering.results import Hit, SearchResult
from conspect.cli.printing import console
from conspect.output.terminal import safe

_INDENT = "   "
MOST_REASONS = 12  # parts of a score that are named; --json has them all


def print_result(result: SearchResult, *, titled: bool) -> None:
    """Print the hits between how the query was read and what to ask next."""
    say = console().print
    if titled:
        say(safe(f"{result.id}: {result.query}\n"), style="bold underline")
    if result.corrected:
        say(safe(f"Read as: {result.corrected}\n"), style="italic")
    if result.did_you_mean:
        say(safe(f"Did you mean: {result.did_you_mean}\n"), style="italic")
    if not result.hits:
        say("Nothing in the library matches.")
    elif not result.covered:
        say(
            "The library does not seem to cover this. These are its nearest passages.\n",
            style="red",
        )
    for rank, hit in enumerate(result.hits, 1):
        _print_hit(rank, hit)
    if result.suggestions:
        say(
            "This has several senses here. Ask next:" if result.senses else "Ask next:",
            style="bold",
        )
    for number, suggestion in enumerate(result.suggestions, 1):
        say(safe(f"  [{number}] {suggestion}"))


def _print_hit(rank: int, hit: Hit) -> None:
    from rich.text import Text

    place = [hit.library, hit.document, f"page {hit.page}" if hit.page else None]
    facts = [f"start {hit.start}", hit.kind.replace("_", " "), f"score {hit.score:.3f}"]
    heading = " > ".join(dict.fromkeys(hit.heading.split(" > ")))  # a section may repeat the title
    console().print(safe(f"{rank}. {heading or hit.title or hit.document}"), style="bold")
    source = Text(safe(" · ".join([*filter(None, place), *facts])), style="cyan")
    text = Text(safe(hit.text))
    for start, end in hit.highlights:
        text.stylize("bold yellow", start - hit.start, end - hit.start)
    if hit.answer_start is not None and hit.answer_end is not None:
        start, end = hit.answer_start - hit.start, hit.answer_end - hit.start
        text.stylize("underline", start, end)
        if not console().is_terminal and end - start < len(hit.text):
            text = Text.assemble(text[:start], "»", text[start:end], "«", text[end:])
    blocks = [source, text[_opening_headings(hit) :]]
    if hit.explanation:
        parts = list(hit.explanation.items())[:MOST_REASONS]
        blocks.append(Text(safe("  ".join(f"{k} {v:+.3f}" for k, v in parts)), style="magenta"))
    lines = Text("\n").join(blocks).wrap(console(), max(console().width - len(_INDENT), 20))
    indented = [Text(_INDENT) + line for line in lines]
    for line in indented:
        line.rstrip()
    console().print(Text("\n").join(indented), end="\n\n", soft_wrap=True)


def _opening_headings(hit: Hit) -> int:
    """How many characters at the start of a hit only repeat the heading printed above it."""
    known, length = ["", *hit.heading.split(" > ")], 0
    for line in hit.text.splitlines(keepends=True):
        if line.lstrip("#").strip() not in known:
            answers = hit.answer_start is not None and hit.answer_start < hit.start + length
            return 0 if answers else length
        length += len(line)
    return 0
