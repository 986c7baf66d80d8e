"""Commands that share groups of options, which Typer has no notion of."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from functools import cache, wraps
from typing import Any, NamedTuple, TypeVar

import typer

Command = TypeVar("Command", bound=Callable[..., Any])


class Group(NamedTuple):
    """Marks a command's parameter as standing for the options that `make` takes.

    The command gets what `make` returns. A context manager is entered for the command's duration.
    """

    make: Callable[..., Any]


class Commands(typer.Typer):
    """A Typer whose commands may have parameters of the type `Annotated[..., Group(make)]`."""

    def command(self, *arguments: Any, **settings: Any) -> Callable[[Command], Command]:
        register = super().command(*arguments, **settings)
        return lambda function: register(with_groups(function))


def with_groups(function: Callable[..., None]) -> Any:
    """The function as Typer must see it: its own parameters, then the options of its groups."""
    own, groups = [], {}
    for parameter in _parameters(function):
        mark = getattr(parameter.annotation, "__metadata__", [None])[0]
        if isinstance(mark, Group):
            groups[parameter.name] = mark.make
        else:
            own.append(parameter)

    @wraps(function)
    def command(**given: Any) -> None:
        with ExitStack() as stack:
            for name, make in groups.items():
                made = make(**{option.name: given.pop(option.name) for option in _parameters(make)})
                entered = isinstance(made, AbstractContextManager)
                given[name] = stack.enter_context(made) if entered else made
            function(**given)

    parameters = [*own, *(option for make in groups.values() for option in _parameters(make))]
    vars(command)["__signature__"] = inspect.Signature(parameters)
    command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return command


@cache
def _parameters(function: Callable[..., Any]) -> list[inspect.Parameter]:
    return list(inspect.signature(function, eval_str=True).parameters.values())
