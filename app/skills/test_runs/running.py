"""From a skill's files to the result of its tests."""

import subprocess
import sys
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from threading import Event
from typing import ClassVar, Literal

from pydantic import BaseModel, ValidationError

from app.errors import SetupError
from app.infra.providers.sandbox import (
    Limit,
    Outcome,
    SandboxLimits,
    SandboxUnavailable,
    run_python,
)
from app.infra.registry import Registry
from app.settings import KIB, Settings
from app.skill_format import File, redact_text

MAX_LOG_CHARACTERS = 64 * KIB
MAX_FAILURES = 50
MAX_FAILURE_CHARACTERS = 300

_REPORTER = Path(__file__).with_name("reporter.py").read_text()


@dataclass(frozen=True)
class TestRun:
    __test__: ClassVar[bool] = False  # The name would make pytest collect this class.

    state: Literal["passed", "failed", "not_run"]
    log: str
    reason: str | None
    failures: list[str]
    """A short line for each failing test."""


class _Event(BaseModel):
    """A line from the reporter. The tests could write one too, so it is checked like any input."""

    started: bool = False
    failure: str | None = None
    collected: int | None = None
    finished: int = 0
    passed: int = 0


def run_tests(registry: Registry, files: Sequence[File], stop: Event | None = None) -> TestRun:
    """Takes up to the time limit, so call it outside any transaction."""
    return run_with_settings(registry.settings, files, stop)


def run_with_settings(
    settings: Settings, files: Sequence[File], stop: Event | None = None
) -> TestRun:
    _compile_pytest()
    try:
        outcome = run_python(settings, ["-P", "-u", "-c", _REPORTER], files, stop)
    except SandboxUnavailable as error:
        return TestRun("not_run", "", _presentable(str(error)), [])

    log = _log(outcome)
    events = _events(outcome.report)
    if not outcome.exceeded and not any(event.started for event in events):
        reason = (
            "pytest could not start in the sandbox; the log says why. Check that every user may "
            "read the server's Python, and that SKILLYARD_SANDBOX_MEMORY_BYTES is not too low."
        )
        return TestRun("not_run", log, reason, [])
    failures = [_one_line(event.failure) for event in events if event.failure][:MAX_FAILURES]
    if outcome.exceeded:
        stopped = _past_limit(outcome.exceeded, SandboxLimits.from_settings(settings))
        return TestRun("failed", log, stopped, failures)
    fault = _fault(outcome.exit_code, events)
    return TestRun("failed" if fault else "passed", log, fault, failures)


def require_sandbox(settings: Settings) -> None:
    run = run_with_settings(settings, [File("tests/test_sandbox.py", b"def test_it(): pass")])
    if run.state != "passed":
        raise SetupError(f"{run.reason} {run.log}".strip())


@cache
def _compile_pytest() -> None:
    """Some installers leave compiling to the first import. The sandbox cannot write bytecode, so
    pytest is imported once outside it.
    """
    spec = find_spec("pytest")
    if spec and spec.cached and not Path(spec.cached).exists():
        subprocess.run([sys.executable, "-I", "-c", "import pytest"], capture_output=True)


def _events(report: bytes) -> list[_Event]:
    events = []
    for line in report.splitlines()[: 2 * MAX_FAILURES]:
        with suppress(ValidationError):
            events.append(_Event.model_validate_json(line))
    return events


def _fault(exit_code: int, events: Sequence[_Event]) -> str | None:
    summary = next((event for event in events if event.collected is not None), None)
    if any(event.failure for event in events):
        return "Some tests failed."
    if summary is None or summary.finished < (summary.collected or 0):
        return f"pytest ended, with exit code {exit_code}, before all tests had run. See the log."
    if not summary.collected:
        return "pytest collected no tests. Put functions named test_* in tests/test_*.py."
    if not summary.passed:
        return "No test passed: all were skipped, expected to fail or cut short."
    return f"pytest ended with exit code {exit_code}. See the log." if exit_code else None


def _past_limit(limit: Limit, limits: SandboxLimits) -> str:
    what = {
        "time": f"{limits.seconds:g} seconds (SKILLYARD_SANDBOX_SECONDS)",
        "memory": f"{limits.memory_bytes:,} bytes of memory (SKILLYARD_SANDBOX_MEMORY_BYTES)",
        "output": f"{limits.output_bytes:,} bytes of output (SKILLYARD_SANDBOX_OUTPUT_BYTES)",
        "files": f"{limits.files:,} new files",
    }
    return f"The tests were stopped at the limit of {what[limit]}."


def _log(outcome: Outcome) -> str:
    text = outcome.output.decode(errors="replace")
    if outcome.exceeded == "output":
        text = text[: text.rfind("\n") + 1]  # Redaction would miss a secret that is cut off.
    text = _presentable(text)
    if len(text) <= MAX_LOG_CHARACTERS:
        return text
    half = MAX_LOG_CHARACTERS // 2
    return f"{text[:half]}\n[{len(text) - 2 * half:,} characters left out]\n{text[-half:]}"


def _one_line(failure: str) -> str:
    line = _presentable(failure).partition("\n")[0]
    return line if len(line) <= MAX_FAILURE_CHARACTERS else line[:MAX_FAILURE_CHARACTERS] + "…"


def _presentable(text: str) -> str:
    return redact_text(text.replace("\r\n", "\n").replace("\r", "\n"))
