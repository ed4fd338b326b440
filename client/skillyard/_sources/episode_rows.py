"""The rows of an import that are episodes, not skills."""

import hashlib
from dataclasses import dataclass
from typing import Any

from skillyard._calls import as_json

_IDENTIFYING = ("task", "success", "model", "steps", "messages")
_DETAILS = (
    *("agent", "project", "started_at", "expects_outcome", "signs", "skills_used"),
    *("tokens", "cost_usd", "duration_seconds", "tool_calls"),
)


@dataclass(frozen=True)
class EpisodeRow:
    source: str
    id: str
    namespace: str | None
    content: bytes

    @property
    def digest(self) -> bytes:
        return hashlib.sha256(self.content).digest()


def is_episode(row: dict[str, Any]) -> bool:
    if row.get("steps") is not None or row.get("messages") is not None:
        return True
    return "task" in row and "success" in row


def episode_row(
    source: str, row: dict[str, Any], id: str | None, namespace: str | None
) -> EpisodeRow:
    identifying = {field: row.get(field) for field in _IDENTIFYING}
    details = {field: row.get(field) for field in _DETAILS}
    # Data sets use many scales. A score outside 0 to 1 is dropped, and the episode is kept.
    if type(score := row.get("score")) in (int, float) and 0 <= row["score"] <= 1:
        details["score"] = score
    content = as_json(identifying | details)
    # A missing id is made from the content, so that importing a file again adds nothing.
    id = id or hashlib.sha256(as_json(identifying)).hexdigest()[:32]
    # Data sets often use ids like owner/repo. An id is one part of a URL, so it has no slash.
    return EpisodeRow(source, id.replace("/", ":"), namespace, content)
