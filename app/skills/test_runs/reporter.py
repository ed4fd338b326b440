"""Runs pytest inside the sandbox, and reports what it did as lines of JSON.

A test can exit early with code 0, so the exit code proves nothing. This file is passed to the
sandbox as text.
"""

import json
import os
import sys

import pytest

MAX_FAILURES = 50
OPTIONS = ["-q", "-rfEs", "--tb=short", "--color=no", "-p", "no:cacheprovider", "--rootdir=."]


class Reporter:
    def __init__(self, descriptor: int) -> None:
        self._descriptor = descriptor
        self._pid = os.getpid()
        self._failures = self._passed = self._finished = 0

    def send(self, **event: object) -> None:
        if os.getpid() == self._pid:  # A process that a test forks must not report too.
            os.write(self._descriptor, json.dumps(event).encode() + b"\n")

    def pytest_collectreport(self, report: pytest.CollectReport) -> None:
        self._note_failure(report)

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        self._note_failure(report)
        self._passed += report.when == "call" and report.passed
        self._finished += report.when == "teardown"

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        self.send(collected=session.testscollected, finished=self._finished, passed=self._passed)

    def _note_failure(self, report: pytest.CollectReport | pytest.TestReport) -> None:
        if not report.failed or self._failures >= MAX_FAILURES:
            return
        self._failures += 1
        lines = report.longreprtext.splitlines()
        errors = [line[1:].strip() for line in lines if line.startswith("E ")]
        crash = getattr(report.longrepr, "reprcrash", None)
        cause = crash.message if crash else (errors or lines or ["failed"])[-1]
        self.send(failure=f"{report.nodeid}: {cause}"[:4000])


def main() -> int:
    reporter = Reporter(int(os.environ.pop("SANDBOX_REPORT_FD")))
    reporter.send(started=True)
    # The skill's folders join the path after pytest is imported, so that they cannot shadow it.
    sys.path[:0] = [os.path.realpath(folder) for folder in (".", "scripts")]
    return pytest.main([*OPTIONS, "tests"], plugins=[reporter])


if __name__ == "__main__":
    sys.exit(main())
