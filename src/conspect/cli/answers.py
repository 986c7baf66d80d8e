"""A search's result, as a terminal shows it."""

from __future__ import annotations

import re
from typing import TYPE_CHECKING

from conspect.answering.results import Excerpt, Hit, SearchResult
from conspect.cli.printing import console
from conspect.output.terminal import safe

if TYPE_CHECKING:
    from rich.text import Text

_INDENT = "   "
MOST_REASONS = 12  # parts of a score that are named; --json has them all


def print_result(result: SearchResult, *, titled: bool, full: bool) -> None:
    """Print how the query was read, the short answer, the hits and what to ask next."""
    say = console().print
    if titled:
        say(safe(f"{result.id}: {result.query}\n"), style="bold underline")
    if result.corrected:
        say(safe(f"Read as: {result.corrected}\n"), style="italic")
    if result.did_you_mean:
        say(safe(f"Did you mean: {result.did_you_mean}\n"), style="italic")
    if not result.hits:
        say(
            "No passage of that kind matches."
            if result.covered
            else "Nothing in the library matches."
        )
    elif not result.covered:
        say(
            "The library does not seem to cover this. These are its nearest passages.\n",
            style="red",
        )
    elif result.answer:
        say("Answer", style="bold green")
    else:
        say("No sentence clearly answers this. These passages come nearest.\n", style="yellow")
    for excerpt in result.answer:
        _print_excerpt(excerpt)
    for rank, hit in enumerate(result.hits, 1):
        _print_hit(rank, hit, full=full, answers=result.covered)
    if result.suggestions:
        say(
            "This has several senses here. Ask next:" if result.senses else "Ask next:",
            style="bold",
        )
    for number, suggestion in enumerate(result.suggestions, 1):
        say(safe(f"  [{number}] {suggestion}"))


def _print_excerpt(excerpt: Excerpt) -> None:
    from rich.text import Text

    source = " · ".join(filter(None, [excerpt.library, excerpt.citation]))
    _print_indented(Text(safe(excerpt.plain), "bold"), Text(safe(f"— {source}"), "cyan"))


def _print_hit(rank: int, hit: Hit, *, full: bool, answers: bool) -> None:
    from rich.text import Text

    facts = [f"start {hit.start}", hit.kind.replace("_", " "), f"score {hit.score:.3f}"]
    console().print(safe(f"{rank}. {hit.citation}"), style="bold")
    blocks = [
        Text(safe(" · ".join(filter(None, [hit.library, *facts]))), "cyan"),
        _shown(hit, full, answers),
    ]
    if hit.explanation:
        parts = list(hit.explanation.items())[:MOST_REASONS]
        blocks.append(Text(safe("  ".join(f"{k} {v:+.3f}" for k, v in parts)), "magenta"))
    _print_indented(*blocks)


def _shown(hit: Hit, full: bool, answers: bool) -> Text:
    """A hit's snippet or all its text, with the query's words and any answer picked out."""
    from rich.text import Text

    from conspect.answering.segments import segments_of
    from conspect.answering.short_answer import readable

    if hit.answer_start is None or hit.answer_end is None:
        return Text(safe(hit.text))
    body = [one for one in segments_of(hit.text, hit.heading) if one.form != "heading"]
    first = min(hit.start + body[0].start, hit.snippet_start) if body else hit.snippet_start
    last = max(hit.start + body[-1].end, hit.snippet_end) if body else hit.snippet_end
    start, end = (first, last) if full else (hit.snippet_start, hit.snippet_end)
    shown, mark, through = (
        safe(readable(hit, hit.location, *span))
        for span in ((start, end), (hit.answer_start, hit.answer_end), (start, hit.answer_end))
    )
    signs = ("»", "«") if answers and shown != mark and not console().is_terminal else ("", "")
    text = Text.assemble(
        "… " * (start > first) + through.removesuffix(mark) + signs[0],
        (mark, "underline" if answers else ""),
        signs[1] + shown.removeprefix(through) + " …" * (end < last),
    )
    for word in {hit.text[at - hit.start : stop - hit.start] for at, stop in hit.highlights}:
        text.highlight_regex(rf"(?<![A-Za-z]){re.escape(word)}(?![a-z])", "bold yellow")
    return text


def _print_indented(*blocks: Text) -> None:
    from rich.text import Text

    lines = Text("\n").join(blocks).wrap(console(), max(console().width - len(_INDENT), 20))
    indented = [Text(_INDENT) + line for line in lines]
    for line in indented:
        line.rstrip()
    console().print(Text("\n").join(indented), end="\n\n", soft_wrap=True)
