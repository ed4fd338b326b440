"""What fitted weights do on the held-out cases: answers, calibration and ablation."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import pairwise
from statistics import mean

import numpy as np
from numpy.typing import NDArray

from app.retrieval.search.confidence import Regressions, estimate
from app.retrieval.search.views import DEFAULT_MIN_CONFIDENCE
from benchmarks.retrieval.search.cases import Case
from benchmarks.retrieval.search.examples import SIZES
from benchmarks.support.harness import print_table

# The mix of queries for which a confidence is a probability. Most of what people type to an agent
# needs no skill. Tasks by authors or by a model have their share once for each subject.
MIX = {
    "authors": 1.0,
    "written": 1.0,
    "short": 1.0,
    "several": 1.0,
    "real": 360.0,
    "elsewhere": 4.0,
    "chat": 10.0,
    "chores": 0.5,
    "excluded": 1.0,
}
_LABELS = {
    "real": "Real prompts answered, unrelated library",
    "elsewhere": "Tasks on another subject answered",
    "steering": "Remarks such as `continue` answered",
    "chat": "Small talk answered",
    "excluded": "What a description rules out, answered",
    "authors": "Top 3: authors' prompts",
    "written": "Top 3: model-written paraphrases",
    "short": "Top 3: model-written short queries",
    "several": "Top 3: two or three tasks in one text",
    "name": "Top 3: a name with a typo",
    "identifier": "Top 3: an identifier",
}
_BINS = (0, 0.05, DEFAULT_MIN_CONFIDENCE, 0.35, 0.5, 0.7, 0.9, 1.001)
_PAGE = 5

Page = NDArray[np.bool_]


def case_weights(cases: Sequence[Case]) -> NDArray[np.float64]:
    groups = [
        (case.task.kind, case.subject if case.task.kind in ("authors", "written") else "")
        for case in cases
    ]
    counts = Counter(groups)
    return np.array([MIX.get(group[0], 0) / counts[group] for group in groups])


def report_answers(cases: Sequence[Case], fitted: Regressions) -> None:
    pages = [(case, _page(case, fitted)) for case in cases]
    columns = [[pair for pair in pages if pair[0].size == size] for size in SIZES]
    table = [
        [label, *(_share(column, kind) for column in columns)]
        for kind, label in _LABELS.items()
        if kind not in ("excluded", "name", "identifier")
    ]
    business = [[pair for pair in column if pair[0].subject == "business"] for column in columns]
    table.insert(1, ["The same, business skills only", *(_share(c, "real") for c in business)])
    lengths = (
        mean(len(page) for case, page in column if case.task.kind == "authors" and len(page))
        for column in columns
    )
    table.append(["Skills in an answer to an author", *(f"{length:.1f}" for length in lengths)])
    print_table(["Skills in the library", *(f"{size:,}" for size in SIZES)], table)


def report_calibration(cases: Sequence[Case], fitted: Regressions) -> None:
    confidence, is_right, weights = _by_candidate(cases, fitted)
    table, sizes = [], {case.size for case in cases}
    for low, high in pairwise(_BINS):
        rows = (low <= confidence) & (confidence < high) & (weights > 0)
        means = (np.average(each[rows], weights=weights[rows]) for each in (confidence, is_right))
        table.append([f"{low:.2f} to {high:.2f}", f"{rows.sum():,}", *(f"{m:.3f}" for m in means)])
    print_table(
        [
            f"Confidence, among up to {max(sizes):,} skills",
            "Candidates",
            "Mean confidence",
            "Share labelled right",
        ],
        table,
    )


def report_ablation(
    cases: Sequence[Case], fitted: Regressions, without: Mapping[str, Regressions]
) -> None:
    """Each signal is left out of a new fit, and each rule that overrides the fit is turned off."""

    def overriding(field: str) -> list[Case]:
        zeros = ({field: np.zeros_like(getattr(case.signals, field))} for case in cases)
        pairs = zip(cases, zeros, strict=True)
        return [case._replace(signals=case.signals._replace(**zero)) for case, zero in pairs]

    variants = {
        "Nothing": (cases, fitted),
        "The rule for names": (overriding("is_named"), fitted),
        "The rule for literal terms": (overriding("is_literal"), fitted),
        "The rule for everyday words": (overriding("is_everyday"), fitted),
        "The embedder": (overriding("trust"), fitted),
        **{f"`{name}`": (cases, regressions) for name, regressions in without.items()},
    }
    table = []
    for label, (changed, regressions) in variants.items():
        pages = [(case, _page(case, regressions)) for case in changed]
        loss = f"{_log_loss(changed, regressions):.2f}"
        table.append([label, loss, *(_share(pages, kind) for kind in _LABELS)])
    print_table(["Left out", "Log loss", *_LABELS], table)


def _log_loss(cases: Sequence[Case], regressions: Regressions) -> float:
    """Summed over the mix. Lower is better."""
    confidence, is_right, weights = _by_candidate(cases, regressions)
    return float(weights @ -np.log(np.where(is_right, confidence, 1 - confidence).clip(1e-6)))


def _by_candidate(
    cases: Sequence[Case], regressions: Regressions
) -> tuple[NDArray[np.float32], NDArray[np.bool_], NDArray[np.float64]]:
    """Each candidate's confidence, whether it is right, and its weight in the mix."""
    return (
        np.concatenate([estimate(case.signals, regressions) for case in cases]),
        np.concatenate([case.is_right for case in cases]),
        np.repeat(case_weights(cases), [len(case.score) for case in cases]),
    )


def _page(case: Case, regressions: Regressions) -> Page:
    """Whether each result is right, at the default cut-off."""
    order = np.argsort(-case.score)
    is_offered = estimate(case.signals, regressions)[order] >= DEFAULT_MIN_CONFIDENCE
    return case.is_right[order][is_offered][:_PAGE]


def _share(pages: Sequence[tuple[Case, Page]], kind: str) -> str:
    """The share with the right skill in the top 3, or the share answered if none is right."""
    outcomes = [_outcome(case, page) for case, page in pages if case.task.kind == kind]
    return f"{mean(outcomes):.1%}" if outcomes else ""


def _outcome(case: Case, page: Page) -> float:
    if case.task.kind == "several":
        return int(page[:3].sum()) / len(case.task.relevant)
    return float(page[:3].any() if case.task.relevant else len(page) > 0)
