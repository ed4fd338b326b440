"""How often the action that a held-out run took next is recalled."""

from collections.abc import Hashable, Sequence
from pathlib import Path

from benchmarks.retrieval.recall.praxis import Praxis
from benchmarks.retrieval.recall.runs import (
    ActionKey,
    Question,
    questions,
    read_runs,
    successful,
    tool_key,
    upload,
    web_key,
)
from benchmarks.support.data import Row
from benchmarks.support.harness import Server, print_table

_HEADER = ["Next action first", "In the top 5"]


def report_webarena(server: Server, folder: Path) -> None:
    """Stores the training episodes, and asks about successful ones of other task templates."""
    train = read_runs(folder, "webarena", "train")
    asked = questions(successful(read_runs(folder, "webarena", "test")), web_key)
    labelled = [
        run | {"steps": [step for step in run["steps"] if web_key(step["action"])]}
        for run in successful(train)
    ]
    memory = questions(labelled, web_key)
    table = [["PRAXIS rule", *_praxis(memory, asked)]]
    for namespace, name, runs in (
        ("labelled", "Recall", labelled),
        ("everything", "Recall, from all steps of all runs, failed ones too", train),
    ):
        upload(server, namespace, runs)
        for suffix, with_previous in (("", True), (", without `previous_action`", False)):
            hits = _recall(server, namespace, asked, web_key, with_previous=with_previous)
            table.append([name + suffix, *hits])
    known = [step.answer for step in memory]
    ceiling = f"{sum(question.answer in known for question in asked) / len(asked):.3f}"
    table.append(["Ceiling: the action is in memory at all", ceiling, ceiling])
    print_table([f"{len(memory):,} steps stored, {len(asked):,} asked", *_HEADER], table)


def report_other_states(server: Server, folder: Path) -> None:
    """Measures on data sets that were not used to fit any weight."""
    trees = read_runs(folder, "webarena-full-pages")
    retail = read_runs(folder, "tau-retail")
    science = read_runs(folder, "scienceworld")
    sets: list[tuple[str, list[Row], list[Row], ActionKey]] = [
        ("whole-trees", [run | {"success": True} for run in trees], trees, web_key),
        ("tau-retail", successful(retail[::2]), successful(retail[1::2]), tool_key),
        ("scienceworld", [run for at, run in enumerate(science) if at % 5], science[::5], str),
    ]
    table = []
    for namespace, stored, held_out, key in sets:
        upload(server, namespace, stored)
        memory = questions(stored, key)
        asked = questions(held_out, key)
        figures = [*_recall(server, namespace, asked, key), *_praxis(memory, asked)]
        table.append([f"{namespace}: {len(memory):,} stored, {len(asked):,} asked", *figures])
    print_table(["Data", *_HEADER, "PRAXIS first", "PRAXIS top 5"], table)


def report_silence(server: Server, folder: Path) -> None:
    """Counts replies about unfamiliar sites. A token reads one site's namespace, or all others."""
    train = successful(read_runs(folder, "webarena", "train"))
    asked = questions(successful(read_runs(folder, "webarena", "test")), web_key)
    sites = {site: site.replace("_", "-") for run in train for site in run["meta"]["sites"]}
    for site, namespace in sites.items():
        upload(server, namespace, [run for run in train if run["meta"]["sites"] == [site]])

    def answered(steps: Sequence[Question], *namespaces: str) -> list[bool]:
        reader = server.connect(server.token("reader", *namespaces))
        return [bool(reader.post("/v1/recall", step.request(None))["results"]) for step in steps]

    known, unknown = [], []
    for site, namespace in sites.items():
        steps = [question for question in asked if question.run["meta"]["sites"] == [site]]
        known += answered(steps, namespace)
        unknown += answered(steps, *(set(sites.values()) - {namespace}))
    others = questions(read_runs(folder, "scienceworld")[::20], str)
    others += questions(read_runs(folder, "tau-retail")[::10], tool_key)
    rows = {
        "Pages of a site that is in memory": known,
        "Pages of a site that is not": unknown,
        "Text games and tool results, against web pages": answered(others, *sites.values()),
    }
    table = [[name, len(got), f"{sum(got) / len(got):.3f}"] for name, got in rows.items()]
    print_table(["States", "Asked", "Answered"], table)


def _recall(
    server: Server,
    namespace: str,
    asked: Sequence[Question],
    key: ActionKey,
    *,
    with_previous: bool = True,
) -> list[str]:
    connection, answers = server.connect(), []
    for question in asked:
        request = question.request(namespace, with_previous=with_previous)
        reply = connection.post("/v1/recall", request | {"episode": question.run["id"]})
        answers.append([key(result["action"]) for result in reply["results"]])
    return _hits(asked, answers)


def _praxis(memory: Sequence[Question], asked: Sequence[Question]) -> list[str]:
    return _hits(asked, list(map(Praxis(memory).recall, asked)))


def _hits(asked: Sequence[Question], answers: Sequence[Sequence[Hashable]]) -> list[str]:
    pairs = list(zip(asked, answers, strict=True))
    return [f"{sum(q.answer in got[:top] for q, got in pairs) / len(pairs):.3f}" for top in (1, 5)]
