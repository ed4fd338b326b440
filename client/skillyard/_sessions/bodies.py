"""The two requests that record a coding session: its counts alone, or its steps as well.

Each describes the whole session so far, so sending it again counts nothing twice.
"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from skillyard._local.receipts import read_receipt
from skillyard._sessions.model import CodingSession, SkillUse, ToolCall, Turn
from skillyard._sessions.places import PathShortener

# A prompt is stored with a step, so a turn without tool calls gets this one.
_ONLY_SPOKE = ToolCall("respond", {})


def counts_body(session: CodingSession) -> dict[str, Any]:
    """It holds no prompt, command or path."""
    return {
        "agent": session.agent,
        "model": session.model,
        "project": session.project,
        "expects_outcome": False,
        "started_at": session.started_at and session.started_at.isoformat(),
        "tokens": session.tokens and asdict(session.tokens),
        "cost_usd": session.cost_usd,
        "duration_seconds": session.duration_seconds,
        "tool_calls": session.tool_calls,
        "signs": asdict(session.signs),
        "skills_used": sorted(set(map(_registry_name, session.skills))),
    }


def shared_body(session: CodingSession) -> dict[str, Any]:
    """The counts, with prompts, commands, paths, exit codes and the ends of errors."""
    shorten = PathShortener(session.cwd)
    task = next((turn.prompt for turn in session.turns if turn.prompt), None)
    steps = [step for at, turn in enumerate(session.turns, 1) for step in _steps(turn, at, shorten)]
    return counts_body(session) | {"task": task and shorten(task), "steps": steps}


def _registry_name(use: SkillUse) -> str:
    """A folder that was pulled or synced has a receipt, which also names the namespace."""
    receipt = read_receipt(Path(use.folder)) if use.folder else None
    return receipt.skill if receipt else use.name


def _steps(turn: Turn, number: int, shorten: PathShortener) -> list[dict[str, Any]]:
    steps: list[dict[str, Any]] = [
        {
            "subtask": str(number),
            "action": {"name": call.name, "arguments": _arguments(call, shorten)},
            "result": call.result and shorten(call.result),
        }
        for call in turn.calls or [_ONLY_SPOKE]
    ]
    steps[0]["observation"] = turn.prompt and shorten(turn.prompt)
    return steps


def _arguments(call: ToolCall, shorten: PathShortener) -> dict[str, Any]:
    def short(name: str, value: str | list[str]) -> str | list[str]:
        if isinstance(value, list):
            return [shorten(path).removeprefix("./") for path in value]
        return shorten(value) if name == "command" else shorten(value).removeprefix("./")

    return {name: short(name, value) for name, value in call.arguments.items()}
