"""The quick reader of `skillyard search`'s arguments must agree with Typer."""

import os
import shlex
import subprocess
import sys

import pytest
import typer

from skillyard.cli.commands import build_cli
from skillyard.cli.search_arguments import read_arguments


@pytest.fixture
def command():
    return typer.main.get_command(build_cli(["search"])).commands["search"]


def test_every_option_is_read(command):
    for option in (name for param in command.params for name in param.opts if name[0] == "-"):
        assert read_arguments(["task", option, "1"]), option


@pytest.mark.parametrize(
    "line",
    [
        "merge pdfs --limit 3 --json",
        "-n team - --explain --min-confidence=.5 --min-utility 1",
        "a --subtask 'b c' --subtask=d=e --kind code --granularity task --max-tokens 90",
        "--episode e --limit 1 --limit 2 -- --json -x",
    ],
)
def test_the_values_are_those_of_typer(command, line):
    parsed = command.make_context("search", shlex.split(line)).params
    expected = {name: list(v) if isinstance(v, tuple) else v for name, v in parsed.items() if v}
    assert {name: v for name, v in read_arguments(shlex.split(line)).items() if v} == expected


@pytest.mark.parametrize(
    "line",
    ["--json", "a --help", "a --limit 0", "a --limit", "a -n ' '", "a --json=1", "a --lim 1"],
)
def test_help_and_mistakes_are_left_to_typer(line):
    assert read_arguments(shlex.split(line)) is None


@pytest.mark.parametrize("arguments", [["search", "greet someone"], ["list"]])
def test_a_closed_pipe_ends_both_readers_quietly(run, admin, arguments):
    admin.serve()
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "skillyard", *arguments]
    ended = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, text=True, check=False)
    os.close(writer)
    assert (ended.returncode, ended.stderr) == (1, "")
