"""Telling the person's words from the text that a coding agent adds to their messages."""

import re
from collections.abc import Iterable

# The client has the same rule for logs, in skillyard/_sessions/prompts.py.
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


def persons_words(texts: Iterable[str]) -> str | None:
    own = (_REQUEST_HEADING.split(_without_tags(text))[-1].strip() for text in texts)
    return "\n".join(text for text in own if text and not text.startswith(_ADDED_MESSAGES)) or None


def _without_tags(text: str) -> str:
    """Removes the tags that a coding agent added, with their content.

    An unclosed tag that starts a line was truncated, so all text after it goes. Any other unclosed
    tag is only mentioned by the person, and stays.
    """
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
