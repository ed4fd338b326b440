"""The results that skill-creator and `claude plugin eval` write."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from app.skill_format.evals.documents import (
    as_fields,
    as_list,
    as_number,
    as_text,
    first_of,
    parse,
)
from app.skill_format.evals.model import Check, Unreadable

MAX_ATTEMPTS = 6000

_ARMS = {
    **dict.fromkeys(("with", "with_skill", "new_skill"), "with"),
    **dict.fromkeys(("without", "without_skill"), "without"),
    "old_skill": "served",
}
_GRADING = re.compile(rf"(?P<case>(?:.*/)?[^/]+)/(?P<arm>{'|'.join(_ARMS)})/(?:.*/)?grading\.json")


@dataclass(frozen=True)
class Graded:
    check: Check
    passed: bool
    evidence: str


@dataclass(frozen=True)
class Reported:
    """One attempt. `score` is used only if the result has no `grades` for single checks."""

    case: str
    arm: str
    grades: list[Graded] = field(default_factory=list)
    score: float | None = None
    prompt: str = ""
    error: str = ""
    tokens: float | None = None
    seconds: float | None = None
    cost_usd: float | None = None


@dataclass(frozen=True)
class Results:
    tool: str
    attempts: list[Reported]
    skill: str = ""
    agent: str = ""
    model: str = ""


def read_results(texts: Mapping[str, str]) -> Results:
    """Takes one result file, or the JSON files of one iteration of a workspace, by their paths."""
    documents = {path: _parse(path, text) for path, text in texts.items()}
    if found := next((each for each in documents.values() if "schemaVersion" in each), None):
        return _plugin_results(found)
    benchmark = next(
        (each for each in documents.values() if "run_summary" in each or "runs" in each), {}
    )
    attempts = list(_benchmark_runs(benchmark)) or list(_workspace_runs(documents))
    metadata = as_fields(benchmark.get("metadata"))
    return Results(
        "skill-creator",
        attempts or list(_summary_runs(benchmark)),
        skill=as_text(metadata.get("skill_name")),
        # skill-creator's script leaves a placeholder in angle brackets as the model's name.
        model=re.sub(r"\A<.*>\Z", "", as_text(metadata.get("executor_model"))),
    )


def _parse(path: str, text: str) -> dict[str, Any]:
    try:
        return as_fields(parse("results.json", text.lstrip("\ufeff")))
    except Unreadable as cause:
        raise Unreadable(f"{path[-200:]}: {cause}") from None


def _benchmark_runs(benchmark: dict[str, Any]) -> Iterator[Reported]:
    for run in map(as_fields, as_list(benchmark.get("runs"))):
        result = as_fields(run.get("result"))
        if arm := _ARMS.get(as_text(run.get("configuration"))):
            yield Reported(
                " ".join(filter(None, (as_text(run.get(key)) for key in ("eval_id", "eval_name")))),
                arm,
                _expectations(run),
                as_number(result.get("pass_rate")),
                tokens=as_number(result.get("tokens")),
                seconds=as_number(result.get("time_seconds")),
            )


def _workspace_runs(documents: Mapping[str, dict[str, Any]]) -> Iterator[Reported]:
    for path, grading in sorted(documents.items()):
        if place := _GRADING.fullmatch(path):
            timing = documents.get(f"{posixpath.dirname(path)}/timing.json", {})
            milliseconds = as_number(timing.get("duration_ms"))
            metadata = documents.get(f"{place['case']}/eval_metadata.json", {})
            yield Reported(
                posixpath.basename(place["case"]).removeprefix("eval-"),
                _ARMS[place["arm"]],
                _expectations(grading),
                as_number(as_fields(grading.get("summary")).get("pass_rate")),
                as_text(metadata.get("prompt")),
                tokens=as_number(timing.get("total_tokens")),
                seconds=milliseconds and milliseconds / 1000,
            )


def _summary_runs(benchmark: dict[str, Any]) -> Iterator[Reported]:
    """A summary has only each arm's means, which give no interval, so it is read as one case."""
    for name, figures in as_fields(benchmark.get("run_summary")).items():
        if name in _ARMS:
            score, tokens, seconds = (
                as_number(as_fields(as_fields(figures).get(key)).get("mean"))
                for key in ("pass_rate", "tokens", "time_seconds")
            )
            yield Reported("all", _ARMS[name], score=score, tokens=tokens, seconds=seconds)


def _expectations(grading: dict[str, Any]) -> list[Graded]:
    listed = map(as_fields, as_list(first_of(grading, "expectations", "assertion_results")))
    return [
        Graded(Check(as_text(each.get("text"))), each["passed"], as_text(each.get("evidence")))
        for each in listed
        if isinstance(each.get("passed"), bool)
    ]


def _plugin_results(document: dict[str, Any]) -> Results:
    if document["schemaVersion"] != 1:
        raise Unreadable("its `schemaVersion` is not 1")
    if document.get("partial") is True:
        raise Unreadable("it is partial; run `claude plugin eval` to its end")
    attempts = [
        _plugin_run(case, _ARMS[arm], as_fields(run))
        for case in map(as_fields, as_list(document.get("cases")))
        for arm, runs in as_fields(case.get("arms")).items()
        if arm in _ARMS
        for run in as_list(runs)
    ]
    model = as_text(first_of(as_fields(document.get("suite")), "modelOverride", "model"))
    return Results("claude-plugin-eval", attempts, agent="claude-code", model=model)


def _plugin_run(case: dict[str, Any], arm: str, run: dict[str, Any]) -> Reported:
    grades = [
        Graded(
            Check(
                as_text(grader.get("name")),
                weight=as_number(grader.get("weight", 1)) or 0,
                with_only=grader.get("withOnly") is True or grader.get("scored") is False,
            ),
            grader.get("passed") is True,
            as_text(grader.get("explanation")),
        )
        for grader in map(as_fields, as_list(run.get("graders")))
    ]
    is_cut_short = run.get("aborted") or run.get("skippedPaidGraders")
    return Reported(
        as_text(case.get("name")),
        arm,
        grades,
        as_number(run.get("score")),
        as_text(case.get("promptMarkdown")),
        error=as_text(run.get("error")) or ("It was cut short." if is_cut_short else ""),
        seconds=as_number(run.get("durationSeconds")),
        cost_usd=as_number(run.get("costUsd")),
    )
