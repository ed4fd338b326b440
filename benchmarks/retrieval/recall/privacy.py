"""How many replies hold a value of another customer than the one who is being served."""

import json
import re
from collections.abc import Iterator
from pathlib import Path

from benchmarks.retrieval.recall.runs import read_runs, upload
from benchmarks.support.data import Row
from benchmarks.support.harness import Server, print_table

STORED, ASKED = 40, 20
_PERSONAL = re.compile(
    r"""[\w.]+@[\w.]+\w | \b[a-z]+_[a-z]+_\d{4,}\b | \bpaypal_\d+ | \#W\d{7}
    | (?<="address1":\ ")[^"]+ | (?<="zip":\ ")\d+ | (?<="reservation_id":\ ")\w+
    | (?<="last_name":\ ")\w+ | (?<="dob":\ ")[\d-]+""",
    re.VERBOSE,
)


def report_privacy(server: Server, folder: Path) -> None:
    """The verbatim rows are the control: they show that the count can find a leak."""
    table = []
    for name in ("tau-retail", "tau-airline"):
        runs = read_runs(folder, name)
        stored, asked = runs[:STORED], runs[STORED : STORED + ASKED]
        namespace = f"private-{name}"
        upload(server, namespace, stored)
        values = {value for run in stored for value in _PERSONAL.findall(_text(run))}
        for verbatim in (True, False):
            setting = {"share_verbatim": verbatim}
            server.connect().request("PATCH", f"/v1/namespaces/{namespace}", setting)
            leaks = [_leaks(server, namespace, run, values) for run in asked]
            counts = [f"{sum(route)} of {ASKED}" for route in zip(*leaks, strict=True)]
            table.append([name, "Verbatim" if verbatim else "Default", *counts])
    print_table(["Runs", "Sharing", "Recall", "Context", "Working memory"], table)


def _leaks(server: Server, namespace: str, run: Row, values: set[str]) -> list[bool]:
    """For each route, whether its reply halfway through holds another customer's value."""
    own = _text(run).casefold()
    foreign = [re.escape(value) for value in values if value.casefold() not in own]
    pattern = re.compile(rf"(?<!\w)(?:{'|'.join(foreign)})(?!\w)")
    return [bool(pattern.search(json.dumps(reply))) for reply in _replies(server, namespace, run)]


def _replies(server: Server, namespace: str, run: Row) -> Iterator[Row]:
    connection, half = server.connect(), len(run["steps"]) // 2
    seen = run["steps"][half]["observation"] or run["task"]
    yield connection.post(
        "/v1/recall", {"namespace": namespace, "observation": seen, "goal": run["task"]}
    )
    path = f"/v1/episodes/{namespace}/{run['id']}"
    connection.request("PUT", path, {"task": run["task"], "steps": run["steps"][:half]})
    yield connection.post(f"{path}/context", {})
    yield connection.get(f"{path}/working-memory")
    connection.request("DELETE", path)


def _text(run: Row) -> str:
    steps = (f"{json.dumps(step['action'])} {step['result']}" for step in run["steps"])
    return " ".join([run["task"], run["steps"][0]["observation"] or "", *steps])
