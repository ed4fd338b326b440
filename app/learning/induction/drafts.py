"""What every method of induction hands to the `Publisher`."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from app.skill_format import Granularity, Kind

# A version links at most this many episodes: the first of its draft's sources.
MAX_SOURCES = 100


class Source(NamedTuple):
    episode_id: int
    # Positions in the episode, both inclusive. None for the episode as a whole.
    first_step: int | None = None
    last_step: int | None = None


class Pin(NamedTuple):
    name: str
    version: int


@dataclass(frozen=True, kw_only=True)
class SkillDraft:
    # A `fingerprint` that identifies the skill across inductions, however its wording changes.
    key: str
    # A new skill takes the first of these slugs that is free.
    names: Sequence[str]
    description: str
    body: str
    kind: Kind = "text"
    granularity: Granularity | None = "subtask"
    files: Sequence[Mapping[str, Any]] = ()
    author_model: str | None = None
    sources: Sequence[Source] = ()
    # How many different tasks are behind it.
    support: int = 1
    # Fingerprints of its parts. If its key is new, these may still match it to an earlier skill.
    traits: frozenset[str] = frozenset()
    # The keys of the drafts that it calls.
    calls: frozenset[str] = frozenset()
    # If set, a search from another project does not find it.
    project: str | None = None
    # Whether so many of the project's sessions need the skill that it is offered for any prompt in
    # that project.
    is_standing: bool = False

    def fields(self, pins: Mapping[str, Pin]) -> dict[str, Any]:
        """The body of a publish, without a name. `pins` has the earlier drafts, by key."""
        return {
            "description": self.description,
            "body": self.body,
            "kind": self.kind,
            "granularity": self.granularity,
            "files": self.files,
        }

    def substance(self, pins: Mapping[str, Pin]) -> str:
        """A fingerprint of what the skill says. A change in it always makes a new version."""
        return fingerprint(self.fields(pins))


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
