"""Reading signs from commands: the last result of the tests and of the linter, and a commit."""

import re

from skillyard._sessions.commands import Command, Invocation, program_name
from skillyard._sessions.model import CheckResult, Signs

# Programs that run what their next words name.
_RUNNER = re.compile(
    r"python[\d.]*|uvx?|poetry|pdm|hatch|npx|npm|pnpm|yarn|bunx?|deno|node|go|cargo|make|just|task"
    r"|mise|rake|bundle|mvnw?|gradlew?|dotnet|swift|mix|bazel|composer|time|timeout|env|sudo"
    r"|(ba)?sh|run|exec|tool|[\d.]+[sm]?|\w+=.*"
)
_CHECKS = {
    "tests": re.compile(
        r"(run[-_])?tests?([:_-][\w:-]+|\.sh)?|pytest|unittest|tox|nox|jest|vitest|mocha|rspec"
        r"|phpunit|ctest|nextest|gotestsum"
    ),
    "lint": re.compile(
        r"lint([:_-][\w:-]+|\.sh)?|ruff|flake8|pylint|mypy|pyright|eslint|biome|tsc|clippy|vet"
        r"|golangci-lint|staticcheck|rubocop|shellcheck|typecheck"
    ),
}
_FAILED = {
    "tests": re.compile(r"^(--- )?FAIL|\b[1-9]\d* (failed|failing)\b", re.MULTILINE),
    "lint": re.compile(r"\b[1-9]\d* (issues?|errors?|problems?)\b"),
}
_PASSED = {
    "tests": re.compile(r"^(ok\s|PASS\b|OK$)|\b[1-9]\d* (passed|passing)\b", re.MULTILINE),
    "lint": re.compile(r"\b0 issues|All checks passed|no issues found"),
}
_COMMITTED = re.compile(r"^\[[^\]\n]{1,200} [0-9a-f]{7,40}\] ", re.MULTILINE)


def note_signs(signs: Signs, command: Command, exit_code: int, output: str) -> bool:
    """Returns whether a check failed."""
    checks = {check for each in command.invocations if (check := _check_run_by(each))}
    results = {check: _result(check, command, exit_code, output) for check in checks}
    signs.tests = results.get("tests", signs.tests)
    signs.lint = results.get("lint", signs.lint)
    if any(each.program == "git" and "commit" in each.words for each in command.invocations):
        succeeded = exit_code == 0 and not command.hides_failures
        signs.committed |= succeeded or _COMMITTED.search(output) is not None
    return "failed" in results.values()


def _check_run_by(invocation: Invocation) -> str | None:
    # Alone, `test` is the shell's own command for conditions.
    if invocation.words[0] == "test" or {"--version", "--help"} & set(invocation.words):
        return None
    for name in (program_name(word) for word in invocation.words if not word.startswith("-")):
        for check, pattern in _CHECKS.items():
            if pattern.fullmatch(name):
                return check
        if not _RUNNER.fullmatch(name):
            break
    return None


def _result(check: str, command: Command, exit_code: int, output: str) -> CheckResult | None:
    """None if neither the exit code nor the output tells, as when one of several steps failed."""
    if not command.hides_failures:
        if exit_code == 0:
            return "passed"
        if sum(each.program != "cd" for each in command.invocations) == 1:
            return "failed"
    if _FAILED[check].search(output):
        return "failed"
    return "passed" if _PASSED[check].search(output) else None
