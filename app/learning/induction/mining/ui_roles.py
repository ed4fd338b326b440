"""What part a move plays in a user interface. Any other move is a `call`."""

from typing import Literal

from app.learning.induction.mining.shapes import HOLE, Act
from app.learning.induction.mining.words import (
    VERBS,
    name_words,
    plain_label,
    singular,
    word_set,
    words,
)

Gesture = Literal[
    "call",
    # Going to a page with a fixed name.
    "visit",
    # Choosing something that differs from task to task.
    "pick",
    "enter",
    "search",
    # Pressing a button that says what it does.
    "push",
    # Sending off what was entered.
    "confirm",
]

# Arguments that say how something is pressed, and carry no data.
KEYS = word_set("key keys key_comb button modifiers")

_NAVIGATION_ROLES = word_set("link menuitem tab treeitem")
_BARE_BUTTONS = word_set("go ok next submit search refresh continue confirm done yes close back")


def gesture_of(act: Act) -> Gesture:
    shape = act.shape
    data = {slot.argument for slot in act.values if slot.hole is None}
    if data & KEYS and "press" in name_words(shape.name):
        return "confirm"
    if shape.label is None:
        return "call"
    subject = words(plain_label(shape.label.replace(HOLE, " ")))
    if data - KEYS:
        return "search" if "search" in subject or shape.role == "searchbox" else "enter"
    if shape.is_open:
        return "pick"
    if shape.role not in _NAVIGATION_ROLES and (not subject or " ".join(subject) in _BARE_BUTTONS):
        return "confirm"
    # The link "Submit" and the link "Merge requests" are places, and "Create forum" is not.
    is_action = len(subject) > 1 and subject[0] in VERBS and not _is_plural_pair(subject)
    return "visit" if not is_action and shape.role in ("", *_NAVIGATION_ROLES) else "push"


def _is_plural_pair(subject: list[str]) -> bool:
    return len(subject) == 2 and singular(subject[1]) != subject[1]
