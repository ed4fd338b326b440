"""Telling the person's words from the text that an agent adds to their messages."""

import re
from collections.abc import Iterable

# The server has the same rule for `messages`, in app/episodes/formats/injected.py.
_TAG = re.compile(
    r"(?<!`)<(/?)(system[-_]reminder|environment_context|user_instructions|turn_aborted|skill"
    r"|user_shell_command|user_action|persisted-output|teammate-message|hook_prompt|image"
    r"|recommended_plugins|command-(?:name|message|args|contents)|bash-(?:input|stdout|stderr)"
    r"|(?:ide_|local-command-|codex_)\w{1,30}|[\w-]{1,30}[-_](?:notification|hook))"
    r"(?: [^<>\n]{0,500})?>"
)
_ADDED_MESSAGES = (
    "# AGENTS.md instructions",
    "Base directory for this skill:",
    "Caveat: The messages below were generated",
    "This session is being continued from a previous conversation",
    "Another language model started to solve this problem",
    "[Request interrupted by user",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
)
# Codex's editor extensions put open files and selections first, and the request after this.
_REQUEST_HEADING = re.compile(r"^## My request(?: for Codex)?:", re.MULTILINE)
_COMMAND = re.compile(r"<command-name>/?([^<\s]+)</command-name>")


def persons_words(texts: Iterable[str]) -> str:
    own = (_REQUEST_HEADING.split(_without_tags(text))[-1].strip() for text in texts)
    return "\n".join(text for text in own if text and not text.startswith(_ADDED_MESSAGES))


def slash_command(text: str) -> tuple[str, str] | None:
    """The name and the arguments, if this is how Claude Code records `/name arguments`."""
    if not text.lstrip().startswith("<command-") or not (found := _COMMAND.search(text)):
        return None
    return found[1], text.partition("<command-args>")[2].partition("</command-args>")[0].strip()


def _without_tags(text: str) -> str:
    """A tag that is never closed was cut short if it starts a line, and is a mention otherwise."""
    kept, position = [], 0
    opened: re.Match[str] | None = None
    for tag in _TAG.finditer(text):
        if not tag[1] and not (opened and _starts_line(opened)):
            opened = tag
        elif tag[1] and opened and tag[2] == opened[2]:
            kept.append(text[position : opened.start()])
            position, opened = tag.end(), None
    end = opened.start() if opened and _starts_line(opened) else len(text)
    return "".join([*kept, text[position:end]])


def _starts_line(tag: re.Match[str]) -> bool:
    return tag.start() == 0 or tag.string[tag.start() - 1] == "\n"
