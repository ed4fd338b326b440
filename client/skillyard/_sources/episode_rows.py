"""The rows of an import that are episodes, not skills."""

import hashlib
from dataclasses import dataclass
from typing import Any

from skillyard._calls import as_json

_FIELDS = ("task", "success", "model", "steps", "messages")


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
    content = as_json({field: row.get(field) for field in _FIELDS})
    # Made from the content, so that importing a file again adds nothing.
    id = id or hashlib.sha256(content).hexdigest()[:32]
    # Benchmarks name their runs like owner/repo, and an id is one part of a URL.
    return EpisodeRow(source, id.replace("/", ":"), namespace, content)
