"""A source episode in a few lines. It shares no code with the induction whose claims it shows."""

import json
import re
from collections.abc import Iterator
from itertools import groupby
from typing import Any

from benchmarks.support.data import Row

LEGEND = """Long texts are cut at `…`. Steps count from 0, and `*` marks those that a skill links.

- A coding session has a line for each turn that bears on the skill. In a long stretch, only edits
  and the commands that the skill names are shown. `[0]` is an exit code.
- After a tool's argument, `<…>` says where else its value stood: in the task, in the user's words,
  or in the results of earlier steps. Of a JSON result, only the short fields at its top are shown.
- On the web, `@` gives the address before a step, and `=>` the address after it."""

_SHORT_STRETCH = 12
_BEFORE = 10
_AFTER = 16
_URL = re.compile(r"https?://[^/\s]+(/[^\s#]*)")
_TRIMMING = re.compile(r" 2>&1| (?<=\| )(head|tail|grep|jq)\b[^|&;]*")
_LOCATION = re.compile(r"^\s*\S*/(?=\S+:\d)")


def view_source(run: Row, source: Row, skill: Row) -> str:
    steps, first = run["steps"], source["first_step"] or 0
    last = len(steps) - 1 if source["last_step"] is None else source["last_step"]
    linked = range(first, last + 1)
    if "project" in run:
        return "\n".join([f"{run['id']} ({run['project']})", *_turns(steps, linked, skill["body"])])
    outcome = "succeeded" if run["success"] else "failed"
    if _URL.search(steps[0].get("observation") or ""):
        near = range(max(first - _BEFORE, 0), min(last + _AFTER + 1, len(steps)))
        lines = [(at, _web_step(steps, at)) for at in near]
    else:
        lines = [(at, _tool_step(run, at)) for at in range(len(steps))]
    shown = [f" {'*' if at in linked else ' '}{at} {line}" for at, line in lines if line]
    task = run.get("meta", {}).get("task_id", "")
    return "\n".join([f"{run['id']} {outcome}, task {task}: {_cut(run['task'], 150)}", *shown])


def _turns(steps: list[Row], linked: range, body: str) -> Iterator[str]:
    for number, group in groupby(enumerate(steps), lambda item: item[1]["subtask"]):
        turn = list(group)
        calls = [
            _coding_step(step)
            for at, step in turn
            if at in linked and (len(linked) <= _SHORT_STRETCH or _bears_on(step, body))
        ]
        if set(calls) - {"edit"} or (calls and len(linked) <= _SHORT_STRETCH):
            prompt = _cut(turn[0][1].get("observation") or "", 50)
            yield f'  turn {number} "{prompt}": ' + " ▸ ".join(call for call, _ in groupby(calls))


def _bears_on(step: Row, body: str) -> bool:
    command = step["action"]["arguments"].get("command", "")
    pairs = re.findall(r"(?=(?<!\S)([\w./-]+ [\w./:-]+|[\w./-]+$))", command)
    return step["action"]["name"] == "edit" or any(f"`{pair}" in body for pair in pairs)


def _coding_step(step: Row) -> str:
    name, arguments = step["action"]["name"], step["action"]["arguments"]
    if name != "shell":
        return str(name)
    heading, *errors = (step["result"] or "no result").splitlines()
    said = dict.fromkeys(_cut(_LOCATION.sub("", line), 160) for line in errors)
    outcome = " ¦ ".join([heading.removeprefix("Exit code "), *said])
    folder = f"(in {arguments['workdir']}) " if "workdir" in arguments else ""
    command = _TRIMMING.sub(lambda found: found[1] or "", arguments["command"])
    return f"{folder}{_cut(command, 200)} [{outcome}]"


def _web_step(steps: list[Row], at: int) -> str:
    action = steps[at]["action"]
    if not isinstance(action, str):
        values = (_cut(str(value), 50) for value in action["arguments"].values())
        action = f"{action['name']}({', '.join(values)})"
    before, after = (
        found[1] if (found := _URL.search(step.get("observation") or "")) else "?"
        for step in (steps[at], steps[at + 1] if at + 1 < len(steps) else {})
    )
    result = steps[at].get("result") or ""
    error = f" [{_cut(result, 20)}]" if result.startswith("Error") else ""
    moved = f" => {_cut(after, 130)}" if after != before else ""
    return f"{_cut(action, 130)} @{_cut(before, 70)}{moved}{error}"


def _tool_step(run: Row, at: int) -> str:
    action, result = run["steps"][at]["action"], run["steps"][at].get("result") or ""
    if action["name"] in ("respond", "think"):
        return ""
    arguments = (
        f"{key}={_cut(json.dumps(value), 60)}{_whence(run, at, value)}"
        for key, value in action["arguments"].items()
    )
    if isinstance(document := _document(result), dict):
        fields = (f"{k}: {v}" for k, v in document.items() if re.fullmatch(r"[a-z_ ]+", str(v)))
        result = "{" + ", ".join(fields) + "}"
    elif document == [] or not isinstance(document, list):
        result = _cut(result, 110)
    else:
        result = "[…]"
    return f"{action['name']}({', '.join(arguments)}) -> {_cut(result, 110)}"


def _whence(run: Row, at: int, value: Any) -> str:
    """A list or an object is traced by its first value."""
    text = next((leaf for _, leaf in _leaves(value, "")), "")
    pattern = re.compile(rf"(?<![^\W_]){re.escape(text)}(?![^\W_])", re.IGNORECASE)
    places = ["task"] if pattern.search(run["task"]) else []
    for position, step in enumerate(run["steps"][:at]):
        if pattern.search(result := step.get("result") or ""):
            paths = (path for path, leaf in _leaves(_document(result), "$") if leaf == text)
            is_talk = step["action"]["name"] == "respond"
            places.append("user" if is_talk else f"{position} {next(paths, '')}".strip())
    return f"<{'; '.join(dict.fromkeys(places))}>" if places and len(text) > 1 else ""


def _leaves(node: Any, path: str) -> Iterator[tuple[str, str]]:
    if isinstance(node, list):
        for child in node:
            yield from _leaves(child, f"{path}[*]")
    elif isinstance(node, dict):
        for key, child in node.items():
            yield from _leaves(child, f"{path}.{'*' if re.search(r'[0-9]{2}', key) else key}")
    else:
        yield path, str(node)


def _document(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError:
        return None


def _cut(text: str, limit: int) -> str:
    text = " ".join(text.split())
    return text if len(text) <= limit else f"{text[:limit]}…"
