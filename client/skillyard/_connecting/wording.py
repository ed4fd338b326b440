"""What `connect` tells the person."""

from skillyard._hooks.connections import Connection
from skillyard.models import Token

HOW_TO_TRUST = (
    'Start `codex`, and trust the Skillyard hooks at "Hooks need review" or under /hooks. '
    "Until then, Codex skips them, and `codex exec` does so silently."
)


def acts_as(me: Token) -> str:
    if me.role == "reader":
        return f"{me.name} is a reader: prompts get skills, but no use is recorded."
    if me.role == "agent":
        return f"{me.name}, with the agent role."
    return f"{me.name}. The model's tools get only the agent role, not your {me.role} role."


def what_is_sent(connection: Connection) -> list[str]:
    steps = "Your prompts and commands are not kept. --share-sessions adds them."
    if connection["share_sessions"]:
        steps = (
            "Also your prompts, commands, paths, exit codes and the ends of errors, which the "
            "registry redacts and keeps. Never the contents of files. --no-share-sessions stops it."
        )
    return [
        "Each prompt, with the names of your installed skills. It is searched for, and not stored.",
        f"After each turn, to the namespace {connection['namespace']}: the skills used, the agent, "
        "the model, the repository's name, tokens, cost, time, the number of tool calls, and "
        "whether tests and lint passed, you interrupted, or a commit was made.",
        steps,
        "What the model itself searches for, reports or publishes with the MCP tools, "
        "which it may call without asking.",
    ]
