"""Telling the actions that only speak or think from those that do something."""

import re

from app.episodes.recall_index.elements import RawAction

_TALK = re.compile(
    r"respond|say|think|(?:final )?answer|finish|stop|done|noop|(?:take|make) note"
    r"|give up|ask user|(?:\w+ )+to user"
)
_NAME_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W_A-Z]+")


def is_talk(action: RawAction) -> bool:
    name = re.split(r"[(\[:]", action[:80])[0] if isinstance(action, str) else action["name"]
    return _TALK.fullmatch(" ".join(_NAME_WORD.findall(name)).lower()) is not None
