"""Arguments that are taken without pydantic are those that Typer would give."""

import subprocess
import sys

import pytest
import typer

from conspect.cli.main import application

WORDS = ["otter", "two words", "", " 7", "7", "0.5", "BM25", "-", "é\n", "\udcff", "/", "a\0b"]


def commands(group):
    for command in group.commands.values():
        yield from commands(command) if hasattr(command, "commands") else [command]


def outcome(process, *arguments):
    try:
        return repr(process(*arguments))
    except (typer.BadParameter, ValueError) as error:
        return type(error), str(error)


def test_every_parameter_gets_typers_own_value_or_error():
    compared = 0
    for command in commands(typer.main.get_command(application())):
        context = typer.Context(command)
        for parameter in command.params:
            words = [*WORDS, *(parameter.type_descriptor.choices or ())]
            several = parameter.multiple or parameter.nargs == -1
            values = [(), *(("otter", word) for word in words)] if several else words
            for value in (None, parameter.default, *values):
                ours = outcome(parameter.process_value, context, value)
                theirs = outcome(type(parameter).process_value, parameter, context, value)
                assert ours == theirs, (command.name, parameter.name, value)
                compared += 1
    assert compared > 1000


@pytest.mark.parametrize(
    "arguments",
    [
        ("index", "otters.txt", "--fast"),
        ("search", "otters", "--ranker", "bm25"),
        ("peers", "list"),
    ],
)
def test_a_plain_command_line_needs_no_pydantic(run, tmp_path, monkeypatch, arguments):
    (tmp_path / "otters.txt").write_text("Otters swim.")
    monkeypatch.chdir(tmp_path)
    run("index", "otters.txt", "--fast")
    command = [sys.executable, "-X", "importtime", "-m", "conspect", *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "typer" in done.stderr
    assert "pydantic" not in done.stderr
