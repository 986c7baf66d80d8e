"""Commands that take their options from a verb, and share groups of options."""

from __future__ import annotations

import inspect
import re
from collections.abc import Callable, Collection
from contextlib import AbstractContextManager, ExitStack
from functools import partial, wraps
from typing import Annotated, Any, NamedTuple, TypeVar

import typer

from conspect.cli.arguments import QuickCommand, QuickGroup
from conspect.errors import ConspectError, UsageError
from conspect.verbs import REQUIRED, Adapter, Declared, Verb, parameters_of, with_parameters

Command = TypeVar("Command", bound=Callable[..., Any])


class Group(NamedTuple):
    """Marks a command's parameter as standing for the options that `make` takes.

    The command gets what `make` returns. A context manager is entered for the command's duration.
    """

    make: Callable[..., Any]


class Commands(typer.Typer):
    """A Typer whose commands may have parameters of the type `Annotated[..., Group(make)]`."""

    def __init__(self, **settings: Any) -> None:
        super().__init__(cls=QuickGroup, **settings)

    def command(self, *arguments: Any, **settings: Any) -> Callable[[Command], Command]:
        return self.verb(None, *arguments, **settings)

    def verb(
        self, verb: Verb | None, *arguments: Any, without: Collection[str] = (), **settings: Any
    ) -> Callable[[Command], Command]:
        """Add a command that also has a verb's options, which it receives as `**options`."""
        register = super().command(*arguments, cls=QuickCommand, **settings)

        def declare(function: Command) -> Command:
            def bare() -> None: ...

            bare.__name__, bare.__doc__ = function.__name__, function.__doc__
            vars(bare)["complete"] = partial(with_groups, function, verb, without)
            register(bare)
            return function

        return declare


def add_options(app: typer.Typer) -> None:
    """Give every command its options. Until then it has only what the list of commands needs."""
    for command in app.registered_commands:
        if complete := getattr(command.callback, "complete", None):
            command.callback = complete()
    for group in app.registered_groups:
        if group.typer_instance:
            add_options(group.typer_instance)


def with_groups(
    function: Callable[..., None], verb: Verb | None = None, without: Collection[str] = ()
) -> Any:
    """The function as Typer must see it: the verb's options, its own, then those of its groups."""
    adapter = Adapter.of(function, verb, without, remote=False)
    parameters, groups = [_parameter(option) for option in adapter.options], {}
    for parameter in adapter.own:
        if isinstance(mark := _mark(parameter), Group):
            groups[parameter.name] = mark.make
        else:
            parameters.append(parameter)
    parameters += [option for make in groups.values() for option in parameters_of(make)]

    @wraps(function)
    def command(**given: Any) -> None:
        try:
            with ExitStack() as stack:
                for name, make in groups.items():
                    made = make(**{each.name: given.pop(each.name) for each in parameters_of(make)})
                    entered = isinstance(made, AbstractContextManager)
                    given[name] = stack.enter_context(made) if entered else made
                function(**adapter.completed(given))
        except UsageError as error:
            raise typer.BadParameter(_with_flags(str(error), parameters)) from error
        except ConspectError as error:
            error.args = (_with_flags(str(error), parameters),)
            raise

    vars(command)["verb"] = verb
    return with_parameters(command, parameters)


def _parameter(declared: Declared) -> inspect.Parameter:
    name, hint, default, option = declared
    settings: dict[str, Any] = {"help": option.help, "min": option.least, "max": option.most}
    if declared.choices and option.metavar:
        settings["help"] += f" One of: {', '.join(declared.choices)}."
    if default is not REQUIRED and (default is None or declared.is_list):
        hint, default = hint | None, None
    if option.positional:
        mark = typer.Argument(metavar=option.metavar, **settings)
    else:
        flag = _flag(name)
        flags = option.flags or [f"{flag}/--no-{flag[2:]}" if default is True else flag]
        mark = typer.Option(*flags, metavar=option.metavar, **settings)
    kind = inspect.Parameter.KEYWORD_ONLY
    return inspect.Parameter(name, kind, default=default, annotation=Annotated[hint, mark])


def _flag(name: str) -> str:
    return f"-{name}" if len(name) == 1 else f"--{name.replace('_', '-')}"


def _mark(parameter: inspect.Parameter) -> Any:
    return getattr(parameter.annotation, "__metadata__", [None])[-1]


def _with_flags(message: str, parameters: list[inspect.Parameter]) -> str:
    """Put its flag in the place of each option that an error names in backticks."""
    flags = {}
    for parameter in parameters:
        if isinstance(mark := _mark(parameter), typer.models.OptionInfo):
            first = mark.default  # inside `Annotated`, Typer keeps the first flag there
            flags[parameter.name] = first if isinstance(first, str) else _flag(parameter.name)
    return re.sub(r"`(\w+)`", lambda named: flags.get(named[1], named[0]).split("/")[0], message)
