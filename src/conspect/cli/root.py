"""The top of the command: its list of subcommands, and the other spellings that it takes."""

from __future__ import annotations

from typing import Any

import typer

from conspect.cli.arguments import QuickGroup
from conspect.cli.commands import Commands
from conspect.verbs import spelling

learn_app = Commands(help="Learn a model from examples.", no_args_is_help=True)

# Under each heading of the help, the commands of each module.
SECTIONS = {
    "Keep a library": {"documents": "index status show export remove hide check"},
    "Ask and teach": {
        "search": "search similar",
        "feedback": "feedback",
        "kinds": "outline kinds unanswered",
    },
    "Sort": {"sorting": "cluster place categorize correct rename-category patterns duplicates"},
    "Chair a conference": {
        "conference": "submit submissions desk-check programme move rename-session",
        "reviewers": "assign",
    },
    "Understand": {
        "concepts": "concepts facts summarize graph",
        "words": "words",
        "analysis": "analyze",
    },
    "Learn and measure": {"extraction": "extract review", "learning": "learn evaluate"},
    "Share": {"serving": "serve token mcp", "peers": "peers"},
}

_SPELLINGS = {
    "agglomerative": "hac",
    "analyse": "analyze",
    "bayes": "naive-bayes",
    "categorise": "categorize",
    "hierarchical": "hac",
    "judgments": "judgements",
    "k-means": "kmeans",
    "summarise": "summarize",
    "tf-idf": "tfidf",
}
_LONGEST_SUMMARY = 200  # characters: a long summary is wrapped, not cut


def respelled(word: str) -> str:
    """Our spelling of the name of a command, an option or a choice."""
    return _SPELLINGS.get(spelling(word), spelling(word))


class Root(QuickGroup):
    """Lists the commands by what they are for."""

    def format_commands(self, ctx: Any, formatter: Any) -> None:
        width = max(map(len, self.commands))
        for title, modules in SECTIONS.items():
            rows = [
                (name.ljust(width), self.commands[name].get_short_help_str(_LONGEST_SUMMARY))
                for name in " ".join(modules.values()).split()
            ]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: Any) -> Any:
        try:
            return super().invoke(ctx)
        except typer.BadParameter as error:  # Typer leaves its validator's jargon in
            error.message = error.message.removeprefix("Value error, ")
            raise
