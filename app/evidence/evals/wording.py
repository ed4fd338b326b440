"""A run's conclusion in words, which the command line and the console both show."""

from app.evidence.evals.statistics import MIN_CASES
from app.evidence.evals.views import Comparison, Summary
from app.infra.db.tables import EvalRun

_BETTER_OR_WORSE = {
    "helps": "Better than {}.",
    "hurts": "Worse than {}.",
    "unclear": "No clear difference from {}.",
}


def conclusion(run: EvalRun, summary: Summary) -> str:
    progress = f"{summary.graded:,} of {summary.attempts:,} attempts are graded"
    if run.state != "done":
        return " ".join(filter(None, [f"Unfinished: {progress}.", run.stop_reason]))
    if not summary.is_complete:
        return f"No result: only {progress}. Errors say nothing about the skill."
    sentences = [_sentence(run, comparison) for comparison in summary.comparisons]
    return " ".join(dict.fromkeys(sentences))


def _sentence(run: EvalRun, comparison: Comparison) -> str:
    served = f"version {run.served_version}" if run.served_version else "the earlier version"
    baseline = "no skill" if comparison.against == "without" else served
    if comparison.regression and comparison.verdict != "hurts":
        return f"Probably worse than {baseline}, though the cases are too few to be sure."
    if comparison.verdict == "too_few_cases":
        return f"Too few cases to tell: {comparison.cases}, and it takes at least {MIN_CASES}."
    return _BETTER_OR_WORSE[comparison.verdict].format(baseline)
