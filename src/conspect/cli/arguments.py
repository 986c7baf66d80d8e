"""Takes the arguments that need no converting as they are, and leaves the others to Typer.

Typer passes every value through pydantic, whose import is a quarter of a short command. Most
command lines hold only texts, paths and defaults.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

from typer.core import TyperCommand, TyperGroup


class QuickGroup(TyperGroup):
    """A group of commands, whose only options are flags."""

    def get_help_option(self, ctx: Any) -> Any:
        return _off_by_default(super().get_help_option(ctx))


class QuickCommand(TyperCommand):
    """A command that gets the same values as Typer's own, and the same errors."""

    def __init__(self, *arguments: Any, **settings: Any) -> None:
        super().__init__(*arguments, **settings)
        for parameter in self.params:
            kind = _bare(self.callback.__annotations__[str(parameter.name)])
            if not parameter.callback:
                process = partial(_processed, parameter, kind, parameter.process_value)
                vars(parameter)["process_value"] = process

    def get_help_option(self, ctx: Any) -> Any:
        return _off_by_default(super().get_help_option(ctx))


def _off_by_default(flag: Any) -> Any:
    """Typer itself takes a flag's False as it is, but not the None that it gives `--help`."""
    flag.default = False
    return flag


def _processed(
    parameter: Any, kind: Any, by_typer: Callable[..., Any], ctx: Any, value: Any
) -> Any:
    if value is None:
        return by_typer(ctx, value) if parameter.required else None
    if type(value) is kind and value is parameter.default:
        return value
    if _is_plain(kind, value):
        return Path(value) if kind is Path else value
    if get_origin(kind) is list and value and all(_is_plain(get_args(kind)[0], it) for it in value):
        return [Path(each) for each in value] if kind == list[Path] else list(value)
    return by_typer(ctx, value)


def _is_plain(kind: Any, value: Any) -> bool:
    """Whether a word is surely a text, a path or a choice that Typer would accept unchanged."""
    if not (isinstance(value, str) and value.isprintable()):
        return False
    if kind is Path:
        return os.access(value, os.R_OK) or not os.access(value, os.F_OK)
    return kind is str or (get_origin(kind) is Literal and value in get_args(kind))


def _bare(hint: Any) -> Any:
    """A type without its annotations, and without None as an alternative."""
    if get_origin(hint) in (Annotated, Union, UnionType):
        return _bare(next(each for each in get_args(hint) if each is not NoneType))
    return hint
