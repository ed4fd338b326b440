"""python -m benchmarks.retrieval.search.fit --data FOLDER --work FOLDER [--write]

Fits the weights of search's confidence, and measures them on the skills and people held out.
"""

import argparse
import json
from collections.abc import Sequence
from itertools import pairwise
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from app.cli.startup import open_registry
from app.retrieval.search.confidence import (
    SHIPPED,
    WEIGHTS_FILE,
    Regressions,
    odds_of_fitting,
    with_odds,
)
from app.settings import Settings
from benchmarks.retrieval.search import held_out
from benchmarks.retrieval.search.cases import Case, read_cases
from benchmarks.retrieval.search.examples import WHOLE
from benchmarks.retrieval.search.loading import load
from benchmarks.support import data
from benchmarks.support.harness import print_table, registry_server

Floats = NDArray[np.floating]

FITS = (
    "constant",
    "length",
    "meaning",
    "words",
    "specific",
    "specific_if_large",
    "length_if_large",
    "phrases",
    "name",
    "description",
    "excluded",
)
IS_CHOSEN = ("constant", "lead", "rivals", "own_words", "own_part", "fits")
_CALIBRATED_SIZES = (0, 50, 500, WHOLE)
_RIDGE = 0.0005
_NEWTON_STEPS = 15


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    parser.add_argument("--work", type=Path, required=True, help="as for the search benchmark")
    parser.add_argument("--write", action="store_true", help="replace the shipped weights")
    arguments = parser.parse_args()

    with registry_server(arguments.work / "library") as server:
        load(server, arguments.data)
    with open_registry(
        Settings(data_dir=arguments.work / "library", database_url=None)
    ) as registry:
        cases = list(read_cases(registry, arguments.data))
    fitted = report(cases)
    if arguments.write:
        WEIGHTS_FILE.write_text(json.dumps(fitted, indent=2) + "\n")


def report(cases: Sequence[Case]) -> Regressions:
    training = [case for case in cases if not case.task.is_held_out]
    test = [case for case in cases if case.task.is_held_out]
    fitted = fit(training)
    print_table(
        ["Regression", "Signal", "Fitted", "Shipped"],
        [
            [regression, name, weight, SHIPPED[regression].get(name)]
            for regression, weights in fitted.items()
            for name, weight in weights.items()
        ],
    )
    held_out.report_answers(test, fitted)
    for least, most in pairwise(_CALIBRATED_SIZES):
        held_out.report_calibration([case for case in test if least < case.size <= most], fitted)
    signals = dict.fromkeys(FITS[1:] + IS_CHOSEN[1:])
    held_out.report_ablation(test, fitted, {name: fit(training, name) for name in signals})
    return fitted


def fit(cases: Sequence[Case], without: str = "") -> Regressions:
    weights = held_out.case_weights(cases)
    names = [name for name in FITS if name != without]
    fitted = {
        "fits": _fit_gate(cases, weights, names),
        "fits_by_words": _fit_gate(cases, weights, [name for name in names if name != "meaning"]),
    }
    names = [name for name in IS_CHOSEN if name != without]
    answerable = [at for at, case in enumerate(cases) if case.task.relevant]
    tables = [
        _table(with_odds(case.signals, odds_of_fitting(case.signals, fitted)), names)
        for case in (cases[at] for at in answerable)
    ]
    labels = np.concatenate([cases[at].is_right for at in answerable])
    by_row = np.repeat(weights[answerable], list(map(len, tables)))
    chosen = _logistic(np.vstack(tables), labels, by_row)
    return fitted | {"is_chosen": _by_name(names, chosen)}


def _fit_gate(cases: Sequence[Case], weights: Floats, names: list[str]) -> dict[str, float]:
    """Search takes the highest odds of any candidate, and which that is depends on the weights.

    So the first fit is to each case's top result, and later ones to the last fit's favourite.
    """
    tables = [_table(case.signals.values, names) for case in cases]
    labels = np.array([bool(case.task.relevant) for case in cases])
    rows = [table[case.score.argmax()] for table, case in zip(tables, cases, strict=True)]
    for _ in range(2):
        fitted = _logistic(np.array(rows), labels, weights)
        rows = [table[(table @ fitted).argmax()] for table in tables]
    return _by_name(names, fitted)


def _logistic(table: Floats, labels: NDArray[np.bool_], weights: Floats) -> Floats:
    """Weighted logistic regression with a ridge, by Newton's method."""
    fitted, ridge = np.zeros(table.shape[1]), _RIDGE * np.eye(table.shape[1])
    for _ in range(_NEWTON_STEPS):
        predicted = 1 / (1 + np.exp(-table @ fitted))
        curvature = (table.T * (weights * predicted * (1 - predicted))) @ table + ridge
        slope = table.T @ (weights * (labels - predicted)) - ridge @ fitted
        fitted += np.linalg.solve(curvature, slope)
    return fitted


def _table(values: dict[str, NDArray[np.float32]], names: list[str]) -> Floats:
    return np.array([values[name] for name in names], np.float64).T


def _by_name(names: list[str], fitted: Floats) -> dict[str, float]:
    return dict(zip(names, fitted.round(2).tolist(), strict=True))


if __name__ == "__main__":
    main()
