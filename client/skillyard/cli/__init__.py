"""The `skillyard` command. Each file holds one group of commands, and `commands` lists them."""

import atexit
import gc
import io
import os
import sys
from collections.abc import Sequence

from skillyard.cli.commands import COMMANDS, build_cli
from skillyard.cli.failures import report_failure
from skillyard.cli.shared import EPISODE_VARIABLE
from skillyard.errors import SkillyardError


def main(arguments: Sequence[str] | None = None) -> None:
    # httpx imports its own command line, with rich and click, unless that import fails. It is slow.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    if arguments is None:
        arguments = sys.argv[1:]
        _tune_for_a_short_life()
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        _run(*arguments)
    except (SkillyardError, OSError) as error:
        sys.exit(report_failure(error, as_json="--json" in arguments))


def _run(*arguments: str) -> None:
    name = arguments[0] if arguments else ""
    words = [word for word in arguments[1:] if word != "--json"]
    if name == "search" and words and not any(word.startswith("-") for word in words):
        # Typer loads pydantic to parse arguments, which would double the time of a plain search.
        from skillyard.cli.search import search

        episode = os.environ.get(EPISODE_VARIABLE) or None
        search(words, episode=episode, as_json="--json" in arguments)
        sys.exit(0)
    build_cli([name] if name in COMMANDS else COMMANDS)(arguments, prog_name="skillyard")


def _tune_for_a_short_life() -> None:
    """Most of a command's time goes to imports, whose objects live until the process ends."""
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)  # The collection at exit skips frozen objects.
    # Otherwise pydantic reads the metadata of every installed package, to look for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
