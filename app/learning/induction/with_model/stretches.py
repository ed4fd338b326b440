"""Cutting an episode into the parts that a model is asked about, and writing each out."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate, groupby

from app.episodes.steps import Step
from app.learning.induction.batch import EpisodeSummary
from app.learning.induction.drafts import fingerprint
from app.text import cut_middle

# With less of the prompt than this for each step, there is no room for what the step did.
TOKENS_PER_STEP = 125
_MIN_STEP_BYTES = 80
_OUTCOMES = {True: "success", False: "failure", None: "not known"}


@dataclass(frozen=True)
class Stretch:
    episode: EpisodeSummary
    start: int
    steps: Sequence[Step]
    # Whether it is one sub-task or one task. If not, the model finds the sub-tasks in it.
    is_unit: bool
    mark: str | None = None

    @property
    def key(self) -> str:
        steps = [step.model_dump() for step in self.steps]
        return fingerprint([self.episode.task, self.episode.success, self.start, steps])

    def as_text(self, room: int) -> str:
        """At most `room` bytes. Short steps come whole, and the others share what is left."""
        lines = [
            f"Task: {short(self.episode.task, room // 6)}",
            f"Outcome of the task: {_OUTCOMES[self.episode.success]}",
        ]
        if self.mark is not None:
            lines.append(f"Sub-task: {short(self.mark, room // 20)}")
        if seen := self.steps[0].observation:
            lines.append(f"Seen at the start: {short(seen, room // 10)}")
        left = room - sum(len(line.encode()) + 1 for line in lines)
        told = [_tell(step, self.steps[at + 1 : at + 2]) for at, step in enumerate(self.steps)]
        return cut_middle("\n".join(lines + numbered_lines(told, left)), room)


def whole(episode: EpisodeSummary, steps: Sequence[Step]) -> list[Stretch]:
    return [Stretch(episode, 0, steps, is_unit=True)]


def by_subtask(episode: EpisodeSummary, steps: Sequence[Step], max_steps: int) -> list[Stretch]:
    """Cuts at the agent's sub-task marks. An unmarked step continues the sub-task before it."""
    given = [step.subtask or "" for step in steps]
    marks: Iterable[str] = accumulate(given, lambda last, mark: mark or last)
    stretches, start = [], 0
    for mark, group in groupby(marks):
        end = start + len(list(group))
        if mark:
            stretches.append(Stretch(episode, start, steps[start:end], is_unit=True, mark=mark))
        else:
            stretches += [
                Stretch(episode, at, steps[at : min(at + max_steps, end)], is_unit=False)
                for at in range(start, end, max_steps)
            ]
        start = end
    return stretches


def numbered_lines(texts: Sequence[str], room: int) -> list[str]:
    share = max(_fair_share([len(text.encode()) + 8 for text in texts], room), _MIN_STEP_BYTES)
    return [f"{number}. {_start_of(text, share - 8)}" for number, text in enumerate(texts, 1)]


def _tell(step: Step, following: Sequence[Step]) -> str:
    action = step.action
    if not isinstance(action, str):
        action = f"{action.name} {json.dumps(action.arguments, ensure_ascii=False)}"
    effect = step.result or next((after.observation for after in following), None)
    return short(action, 400) + (f" => {short(effect, 2000)}" if effect else "")


def _fair_share(sizes: list[int], room: int) -> int:
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return share
        room -= size
    return max(sizes, default=0)


def short(text: str, size: int) -> str:
    return _start_of(" ".join(text[: 4 * size].split()), size)


def _start_of(text: str, size: int) -> str:
    data = text.encode()
    return text if len(data) <= size else data[: size - 3].decode(errors="ignore") + "…"
