"""A coding session, a turn at a time: what the person said, and what the agent then did."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby

from app.episodes.steps import Step
from app.learning.induction.batch import EpisodeSummary
from app.learning.induction.drafts import fingerprint
from app.learning.induction.with_model.stretches import numbered_lines, short
from app.text import cut_middle

_DECLINED = "Declined by the user, who said: "
# A shorter prompt, such as "yes please", only lets the agent go on.
_MIN_REMARK_WORDS = 3
_MAX_PATHS = 8


@dataclass(frozen=True)
class Turn:
    episode: EpisodeSummary
    project: str | None
    start: int
    steps: Sequence[Step]
    # The steps of the turn before. A correction is about those.
    before: Sequence[Step]

    @property
    def key(self) -> str:
        return fingerprint([self.start, [step.model_dump() for step in self.steps]])

    @property
    def remarks(self) -> list[str]:
        """What the person said after seeing the agent's work. The first prompt is only a task."""
        reasons = [(step.result or "").partition(_DECLINED)[2] for step in self.steps]
        prompt = self.steps[0].observation if self.before else None
        return list(filter(None, [prompt, *reasons]))

    @property
    def may_teach(self) -> bool:
        """Whether the turn has a remark or a command. Reads and edits have no stored contents."""
        has_remark = any(len(remark.split()) >= _MIN_REMARK_WORDS for remark in self.remarks)
        return has_remark or any(map(_command, self.steps))

    def as_text(self, room: int) -> str:
        """At most `room` bytes."""
        lines = []
        if self.before:
            lines += [
                f"Earlier, the person said: {short(self.before[0].observation or '', room // 16)}",
                f"The agent then did: {cut_middle('; '.join(_told(self.before)), room // 10)}",
            ]
        lines += [
            f"The person says: {short(self.steps[0].observation or '', room // 5)}",
            "The agent does:",
        ]
        left = room - sum(len(line.encode()) + 1 for line in lines)
        return cut_middle("\n".join(lines + numbered_lines(list(_told(self.steps)), left)), room)


def by_turn(episode: EpisodeSummary, project: str | None, steps: Sequence[Step]) -> list[Turn]:
    turns: list[Turn] = []
    start, before = 0, list[Step]()
    for _, group in groupby(steps, lambda step: step.subtask):
        own = list(group)
        turns.append(Turn(episode, project, start, own, before))
        start, before = start + len(own), own
    return [turn for turn in turns if turn.may_teach]


def _command(step: Step) -> str:
    if isinstance(step.action, str) or step.action.name != "shell":
        return ""
    return str(step.action.arguments.get("command", ""))


def _told(steps: Sequence[Step]) -> Iterator[str]:
    """Commands and declined calls get a line each. Of the steps between, the edits are named."""
    for is_notable, group in groupby(steps, _is_notable):
        if is_notable:
            yield from map(_tell, group)
        elif paths := list(dict.fromkeys(path for step in group for path in _edited(step))):
            yield "edits " + ", ".join(paths[:_MAX_PATHS]) + ", …" * (len(paths) > _MAX_PATHS)


def _is_notable(step: Step) -> bool:
    return bool(_command(step)) or _DECLINED in (step.result or "")


def _tell(step: Step) -> str:
    name = step.action if isinstance(step.action, str) else step.action.name
    action = (
        f"`{short(_command(step), 400)}`" if _command(step) else " ".join([name, *_edited(step)])
    )
    result = "ok" if step.result == "Exit code 0" else short(step.result or "no result", 2000)
    return f"{action} => {result}"


def _edited(step: Step) -> list[str]:
    paths = None if isinstance(step.action, str) else step.action.arguments.get("paths")
    return list(map(str, paths)) if isinstance(paths, list) else []
