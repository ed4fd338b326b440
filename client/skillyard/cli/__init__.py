"""The `skillyard` command. Each file holds one group of commands, and `commands` lists them."""

import io
import os
import sys
from collections.abc import Sequence

from skillyard._start_up import tune_for_a_short_life
from skillyard.cli.commands import COMMANDS, build_cli
from skillyard.cli.failures import ExitCode, report_failure
from skillyard.errors import SkillyardError


def main(arguments: Sequence[str] | None = None) -> None:
    if arguments is None:
        arguments = sys.argv[1:]
        tune_for_a_short_life()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        _run(*arguments)
    except BrokenPipeError:
        # A reader such as `head` has had enough. Python would fail again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(ExitCode.FAILED)
    except (SkillyardError, OSError) as error:
        sys.exit(report_failure(error, as_json="--json" in arguments))


def _run(*arguments: str) -> None:
    name = arguments[0] if arguments else ""
    if name == "search":
        from skillyard.cli.search import search
        from skillyard.cli.search_arguments import read_arguments

        if given := read_arguments(arguments[1:]):
            search(**given)
            sys.exit(0)
    build_cli([name] if name in COMMANDS else COMMANDS)(arguments, prog_name="skillyard")
