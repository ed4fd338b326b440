"""What every method of induction hands to `publishing.publish_drafts`."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from app.skill_format import Granularity, Kind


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
    # The same for the same skill in every induction, however it is worded. A `fingerprint`.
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
    # Fingerprints of its parts. With a new key, it revises an orphan that shares most of them.
    traits: frozenset[str] = frozenset()
    # The keys of the drafts that it calls.
    calls: frozenset[str] = frozenset()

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
        """While this stays the same, only much more support is worth a new version."""
        return fingerprint(self.fields(pins))


def fingerprint(value: object) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:24]
