"""Printing evals: a run's progress, its results, and a version's routing."""

import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from statistics import fmean

from skillyard.cli.output import count, note, one_line, print_table, say, warn
from skillyard.models import (
    EvalAttempt,
    EvalChange,
    EvalRun,
    EvalRunDetail,
    Routing,
    StartedEval,
)

_ARMS = ("with", "without", "served")
_LEFT_OUT = {
    "uses_skill": "about the use of the skill",
    "needs_tools": "needing an agent's tools",
    "needs_judge": "needing a judge",
}
_PROMPT_WIDTH = 100


class Progress:
    """Prints a line for each finished attempt, with totals projected from the attempts so far."""

    def __init__(self, started: StartedEval) -> None:
        self._start, self._began, self._shown = started, time.monotonic(), started.graded
        for warning in started.warnings:
            warn(warning.message)
        left = count(started.attempts - started.graded, "attempt")
        verb = "Resuming" if started.resumed else "Evaluating"
        note(f"{verb} {started.name}: {left}, and at least {started.expected_tokens:,} tokens.")

    def __call__(self, run: EvalRun, error: str | None) -> None:
        if error:
            warn(error)
        ended = run.graded + run.errors
        if ended <= self._shown:
            return
        self._shown, start = ended, self._start
        still = (run.attempts - ended) / (ended - start.graded)
        parts = [f"{ended}/{run.attempts}"]
        if run.spent_tokens:
            more = (run.spent_tokens - start.spent_tokens) * still
            parts.append(f"{run.spent_tokens:,} of about {run.spent_tokens + more:,.0f} tokens")
        if run.spent_usd:
            more = (run.spent_usd - (start.spent_usd or 0)) * still
            parts.append(f"{_dollars(run.spent_usd)} of about {_dollars(run.spent_usd + more)}")
        note("  ".join([*parts, f"{(time.monotonic() - self._began) * still:,.0f} s left"]))


def print_cases(run: EvalRunDetail) -> None:
    attempts = [attempt for case in run.cases for attempt in case.attempts]
    arms = [arm for arm in _ARMS if any(attempt.arm == arm for attempt in attempts)]
    rows = [
        [case.id, *(_score(case.attempts, arm) for arm in arms), _most_failed(case.attempts)]
        for case in run.cases
        if any(attempt.score is not None for attempt in case.attempts)
    ]
    if rows:
        print_table(["case", *arms, "failed with it"], rows)
    errors = Counter(attempt.error for attempt in attempts if attempt.state == "error")
    for error, times in errors.most_common(3):
        warn(f"{count(times, 'error')}: {error}")
    say()


def print_run(run: EvalRun) -> None:
    say(run.conclusion, bold=True)
    for each in run.comparisons:
        baseline = "no skill" if each.against == "without" else "the served version"
        lift = _signed(each.lift, each.interval, lambda value: f"{100 * value:+z.0f}")
        say(f"  Against {baseline}, over {count(each.cases, 'case')}:")
        say(f"    checks passed  {each.score:.0%} against {each.baseline:.0%}, lift {lift}")
        for label, change, digits in (("tokens", each.tokens, 0), ("seconds", each.seconds, 1)):
            if change:
                say(f"    {label:<13}  {_change(change, digits)}")
    if run.left_out:
        causes = (f"{n:,} {_LEFT_OUT.get(cause, cause)}" for cause, n in run.left_out.items())
        say(f"  Checks left out: {', '.join(causes)}.")
    say(f"  {one_line('; '.join(_credits(run)))}.")


def print_routing(routing: Routing) -> None:
    if routing.state != "done":
        say("Routing is queued." if routing.state == "queued" else "It has no prompts to route.")
        return
    own, negative = count(routing.cases, "prompt"), count(routing.negatives, "negative prompt")
    if routing.cases:
        say(f"Found for {routing.found} of its {own}, and first for {routing.first}.")
    if routing.negatives:
        say(f"Stays away from {routing.stayed_away} of {negative}.")
    for prompt in routing.prompts:
        if prompt.is_negative == (prompt.rank is not None):
            fault = "wrongly found" if prompt.is_negative else "missed"
            say(f"  {fault}: {one_line(prompt.prompt)[:_PROMPT_WIDTH]}")
    say(f"Takes {count(len(routing.taken), 'prompt')} from other skills.")
    for taken in routing.taken:
        say(f"  {taken.skill}: {one_line(taken.prompt)[:_PROMPT_WIDTH]}")


def _credits(run: EvalRun) -> Iterator[str]:
    yield f"The {run.source}'s eval, run by {run.ran_by}"
    tool = None if run.tool == "skillyard" else run.tool
    named = {"tool": tool, "agent": run.agent, "model": run.model, "judge": run.judge}
    yield from (f"{label} {name}" for label, name in named.items() if name)
    if run.spent_tokens:
        yield f"{run.spent_tokens:,} tokens"
    if run.spent_usd:
        yield _dollars(run.spent_usd)


def _dollars(amount: float) -> str:
    return f"${amount:.4f}" if amount < 0.01 else f"${amount:,.2f}"


def _score(attempts: Sequence[EvalAttempt], arm: str) -> str | None:
    scores = [each.score for each in attempts if each.arm == arm and each.score is not None]
    return f"{fmean(scores):.0%}" if scores else None


def _most_failed(attempts: Sequence[EvalAttempt]) -> str | None:
    grades = (grade for each in attempts if each.arm == "with" for grade in each.grades)
    failed = Counter(grade.text for grade in grades if not grade.passed)
    return failed.most_common(1)[0][0] if failed else None


def _change(change: EvalChange, digits: int) -> str:
    difference = _signed(change.difference, change.interval, lambda value: f"{value:+z,.{digits}f}")
    return f"{change.mean:,.{digits}f} against {change.baseline:,.{digits}f}, {difference}"


def _signed(
    value: float, interval: tuple[float, float] | None, written: Callable[[float], str]
) -> str:
    bounds = f" (95%: {written(interval[0])} to {written(interval[1])})" if interval else ""
    return written(value) + bounds
