"""From an episode's steps to the entries of the index."""

import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from app.episodes.recall_index.actions import parts_of, read_move
from app.episodes.recall_index.elements import RawAction
from app.episodes.recall_index.keys import keys_of
from app.episodes.recall_index.sketches import Situation, pack
from app.episodes.recall_index.states import read_goal, read_state
from app.skills.search_index.words import Ids


@dataclass(frozen=True)
class TakenStep:
    action: RawAction
    observation: str | None = None
    state: str | None = None
    result: str | None = None


@dataclass(frozen=True)
class Entry:
    # The step's index in the steps that were passed to `entries_of`.
    offset: int
    identity: int
    keys: Ids
    sketch: bytes

    @property
    def digest(self) -> int:
        """Equal for the same action in the same situation."""
        return zlib.crc32(self.sketch, self.identity) >> 1


def entries_of(task: str, steps: Sequence[TakenStep], before: TakenStep | None) -> Iterator[Entry]:
    """A recall may send either a state or an observation, so a step gets an entry for each."""
    goal = read_goal(task)
    for offset, step in enumerate(steps):
        previous = parts_of(before.action if before else None)
        seen = [text for text in dict.fromkeys([step.state, step.observation]) if text]
        # A step with no observation is indexed under the previous result, or if it is first, the
        # task.
        for text in seen or [(before.result or "") if before else task]:
            state = read_state(text)
            if len(state.lines):
                situation = Situation(state, goal, previous)
                move = read_move(step.action, state, text)
                yield Entry(offset, move.identity, keys_of(situation), pack(situation, move))
        before = step
