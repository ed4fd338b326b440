"""How well a library of routines fits runs. It shares no code with the induction it measures."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import combinations, pairwise
from typing import Any, NamedTuple

from benchmarks.support.data import Row

_PLACEHOLDER = re.compile(r"\{\{|\}\}|\{\w+\}")
_TALK = ("respond", "think")


class Key(NamedTuple):
    name: str
    role: str = ""
    # A label or a command. In a routine it is a template.
    text: str = ""


Keys = tuple[Key, ...]
Library = Mapping[str, Keys]


@dataclass(frozen=True)
class Fit:
    size: int
    # The share of steps inside a contiguous match of a routine.
    coverage: float
    # The share of pairs of routines that have two steps in a row in common.
    overlap: float
    # The share of runs that contain a routine.
    utility_rate: float


def keys_of(steps: Iterable[Row], *, labelled_only: bool) -> Keys:
    """On the web, steps with a label count. Elsewhere, tool calls by name and commands by text."""
    keys = []
    for action in (step["action"] for step in steps):
        if isinstance(action, str):
            keys += [] if labelled_only else [Key("", "", action)]
        elif label := action["arguments"].get("label") if labelled_only else None:
            keys.append(Key(action["name"], action["arguments"].get("role", ""), label))
        elif not labelled_only and action["name"] not in _TALK:
            keys.append(Key(action["name"]))
    return tuple(keys)


def counts(routine: Keys) -> bool:
    """Whether a routine is scored. One made of wildcards would match anything, so it is not."""
    literal = sum(not key.name or not has_variable(key.text) for key in routine)
    return len(routine) > 1 and 2 * literal >= len(routine)


def has_variable(template: str) -> bool:
    return any(token not in ("{{", "}}") for token in _PLACEHOLDER.findall(template))


def places(routine: Keys, run: Keys) -> list[int]:
    return [
        start
        for start in range(len(run) - len(routine) + 1)
        if all(map(_matches, routine, run[start:]))
    ]


def measure(library: Library, runs: Sequence[Keys]) -> Fit:
    routines = list(filter(counts, library.values()))
    covered = [
        {at + step for r in routines for at in places(r, run) for step in range(len(r))}
        for run in runs
    ]
    # An episode with no comparable step is left out, as it is in the source of the baselines.
    scored = sum(map(bool, runs))
    return Fit(
        size=len(library),
        coverage=sum(map(len, covered)) / sum(map(len, runs)),
        overlap=_overlap(routines),
        utility_rate=sum(map(bool, covered)) / scored,
    )


def baselines(runs: Sequence[Keys]) -> dict[str, Library]:
    pairs = Counter(pair for run in runs for pair in pairwise(run))
    stretches = Counter(
        stretch
        for run in runs
        for stretch in {run[i:j] for i in range(len(run)) for j in range(i + 2, len(run) + 1)}
    )
    libraries: dict[str, Iterable[Keys]] = {
        "Whole runs": dict.fromkeys(run for run in runs if len(run) > 1),
        "The 100 commonest pairs": (pair for pair, _ in pairs.most_common(100)),
        "Every sequence seen twice": (keys for keys, count in stretches.items() if count > 1),
    }
    return {
        name: {str(number): tuple(map(_escaped, keys)) for number, keys in enumerate(routines)}
        for name, routines in libraries.items()
    }


def slots_generalised(steps: Sequence[Row], source: Sequence[Row], values: list[str]) -> list[bool]:
    """For each template value in a workflow's source steps, whether the workflow is free of it."""
    done = "\n".join(text for step in source for text in _data(step["action"]))
    kept = "\n".join(text for step in steps for text in _data(step["action"]))
    kept = _PLACEHOLDER.sub("\n", kept)
    return [not _holds(kept, value) for value in values if _holds(done, value)]


def _holds(text: str, value: str) -> bool:
    return re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text, re.IGNORECASE) is not None


def _data(action: Any) -> list[str]:
    if isinstance(action, str):
        return [action]
    # Notes and answers repeat the task and never become part of a workflow, so they are left out.
    return [str(v) for key, v in action["arguments"].items() if key not in ("role", "text")]


def _matches(template: Key, key: Key) -> bool:
    return template[:2] == key[:2] and _pattern(template.text).fullmatch(key.text) is not None


@cache
def _pattern(template: str) -> re.Pattern[str]:
    literals = map(re.escape, _PLACEHOLDER.split(template))
    holes = [re.escape(t[0]) if len(t) == 2 else ".+" for t in _PLACEHOLDER.findall(template)]
    return re.compile("".join(a + b for a, b in zip(literals, [*holes, ""], strict=True)), re.S)


def _escaped(key: Key) -> Key:
    return key._replace(text=key.text.replace("{", "{{").replace("}", "}}"))


def _overlap(routines: Sequence[Keys]) -> float:
    holders = defaultdict(list)
    for number, routine in enumerate(routines):
        blank = (key._replace(text=_PLACEHOLDER.sub("*", key.text)) for key in routine)
        for pair in set(pairwise(blank)):
            holders[pair].append(number)
    sharing = {pair for numbers in holders.values() for pair in combinations(numbers, 2)}
    return len(sharing) / max(len(routines) * (len(routines) - 1) // 2, 1)
