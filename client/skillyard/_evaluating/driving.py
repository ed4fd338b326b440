"""Taking a run's steps until it ends, or the budget does."""

import math
import signal
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict, dataclass, field
from typing import TYPE_CHECKING, Any

from skillyard._evaluating.answers import Answer, Answerer, shortened
from skillyard.models import EvalRun, EvalStep

if TYPE_CHECKING:
    from skillyard import Client

POLL_SECONDS = 0.3
# This many errors in a row suggest an outage, so the run stops before it uses up its attempts.
ERRORS_IN_A_ROW = 4
# The registry is taken to have no worker if a run does not move for this long.
STALLED_SECONDS = 900
# These keep a result within the registry's default limit on a request.
_OUTPUT_CHARACTERS = 100_000
_MAX_CALLS = 300
_CALLS_CHARACTERS = 200_000


@dataclass
class Budget:
    """Limits on spending, by option name. Each resume of a run gets the whole budget again."""

    limits: dict[str, float | None]
    _spent: dict[str, float] = field(default_factory=dict)
    _dearest: dict[str, float] = field(default_factory=dict)
    _unknown: set[str] = field(default_factory=set)

    def count(self, answer: Answer) -> None:
        for option, amount in (("--max-cost", answer.cost_usd), ("--max-tokens", answer.tokens)):
            if amount is not None:
                self._spent[option] = self._spent.get(option, 0) + amount
                self._dearest[option] = max(amount, self._dearest.get(option, 0))
            elif not answer.error and option not in self._spent:
                self._unknown.add(option)

    def steps_left(self) -> tuple[float, str]:
        """How many more steps fit, and the message to show if none does.

        Each step is assumed to cost as much as the most expensive step so far.
        """
        fitting = [(math.inf, "")]
        for option, limit in self.limits.items():
            if limit is not None and option in self._spent:
                steps = (limit - self._spent[option]) // max(self._dearest[option], 1e-9)
                fitting.append((steps, f"Another step could go over {option}."))
            elif limit is not None:
                cause = f"{option} cannot be kept, since the agent does not report that figure."
                fitting.append((0 if option in self._unknown else 1, cause))
        return min(fitting)


@dataclass
class Driver:
    client: "Client"
    agent: Answerer | None
    judge: Answerer | None
    budget: Budget
    jobs: int
    on_progress: Callable[[EvalRun, str | None], None]
    _errors: list[str] = field(default_factory=list)

    def drive(self, run: EvalRun) -> str | None:
        """Takes the run's steps. Returns the reason for stopping early, if there is one."""
        pool = ThreadPoolExecutor(self.jobs)
        # CI cancels a job with SIGTERM. Treating it as Ctrl-C lets `finally` stop the agents, which
        # would otherwise keep spending.
        usual = signal.signal(signal.SIGTERM, signal.default_int_handler)
        try:
            return self._drive(run, pool)
        finally:
            for answerer in filter(None, (self.agent, self.judge)):
                answerer.stop()
            pool.shutdown(cancel_futures=True)
            signal.signal(signal.SIGTERM, usual)

    def _drive(self, run: EvalRun, pool: ThreadPoolExecutor) -> str | None:
        moved_at = time.monotonic()
        while True:
            affordable, cause = self.budget.steps_left()
            batch = self.client.get_eval_steps(
                run.id, limit=int(min(max(affordable, 1), self.jobs))
            )
            if batch.run != run:
                run, moved_at = batch.run, time.monotonic()
                self.on_progress(run, None)
            if not batch.steps:
                if not batch.registry_is_busy:
                    return None
                if time.monotonic() - moved_at > STALLED_SECONDS:
                    return "The registry's worker is not taking its steps."
                time.sleep(POLL_SECONDS)
            elif affordable < 1:
                return cause
            elif len(self._errors) >= ERRORS_IN_A_ROW:
                return f"{len(self._errors)} steps failed in a row. The last: {self._errors[-1]}"
            else:
                # Ctrl-C interrupts only this thread, so a lone step is taken here.
                answers = (pool.map if len(batch.steps) > 1 else map)(self._ask, batch.steps)
                for step, answer in zip(batch.steps, answers, strict=True):
                    self._finish(run, step, answer)

    def _ask(self, step: EvalStep) -> Answer:
        answerer = self.agent if step.kind == "task" else self.judge
        return (
            answerer.answer(step) if answerer else Answer(error="Nothing here can take this step.")
        )

    def _finish(self, run: EvalRun, step: EvalStep, answer: Answer) -> None:
        self.budget.count(answer)
        after = self.client.finish_eval_step(run.id, step, **_within_limits(answer))
        if answer.error:
            self._errors.append(answer.error)
            self.on_progress(after, f"Case {step.case}: {answer.error}")
        elif after.graded > run.graded or self.judge is None:
            # The judge may be down while the agent still answers. So with a judge, only a new grade
            # ends a series of errors.
            self._errors.clear()


def _within_limits(answer: Answer) -> dict[str, Any]:
    calls = answer.calls[:_MAX_CALLS]
    length = _CALLS_CHARACTERS // (2 * len(calls) + 20)
    return asdict(answer) | {
        "output": shortened(answer.output, _OUTPUT_CHARACTERS),
        "model": answer.model and " ".join(answer.model.split())[-200:],
        "calls": [{key: shortened(text, length) for key, text in call.items()} for call in calls],
    }
