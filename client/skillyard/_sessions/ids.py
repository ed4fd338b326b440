"""The id of a coding session's episode. The prompt hook needs it, so it imports no reader."""

import re

CLAUDE_CODE = "claude-code"
CODEX = "codex"


def episode_id(agent: str, session_id: str) -> str:
    """Hooks and imports compute the same id, so they write to the same episode."""
    return re.sub(r"[^A-Za-z0-9._-]", "-", session_id)
