"""Say a plan's steps in words."""

import re
from dataclasses import dataclass
from itertools import groupby
from typing import Any

from app.learning.induction.mining.composing import action_of, template
from app.learning.induction.mining.moves import is_command, text_of
from app.learning.induction.mining.plans import PlannedStep
from app.learning.induction.mining.shapes import HOLE, Shape
from app.learning.induction.mining.ui_roles import KEYS, Gesture
from app.learning.induction.mining.words import listing, name_words, plain_label

_PLACEHOLDER = re.compile(r"\{(\w+)\}")
_ORDINAL = re.compile(r"^(?:second|third|fourth)_")
# A switch's label ends in its state, which differs from one visit to the next.
STATE = re.compile(r"(?<!Sign)(?<!Log)(?<!Turn) (?:Yes|No|On|Off)\b")
_ROLES = {"textbox": "field", "searchbox": "field", "combobox": "dropdown"}


@dataclass(frozen=True)
class Phrase:
    gesture: Gesture
    # As an instruction: `type {query} into "Search"`.
    text: str
    # The page, field, button or tool, in plain words. Empty if it has no name.
    subject: str
    shape: Shape
    # What is entered, in plain words.
    entry: str = ""


def phrase_of(step: PlannedStep) -> Phrase:
    shape, action = step.shape, action_of(step)
    if isinstance(action, str):
        return Phrase("call", action, spoken(action), shape)
    arguments = action["arguments"]
    if shape.command:
        command = next(arguments[key] for key, _ in shape.fixed if is_command(key))
        return Phrase("call", command, spoken(command), shape)
    kinds = [text for key, text in shape.fixed if key != "role" and text != shape.label]
    verb = " ".join(name_words(" ".join([shape.name, *kinds]))) or shape.name
    data = {s.argument: text_of(template(v)) for s, v in step.values.items() if s.hole is None}
    if step.gesture == "confirm" and (keys := [data[key] for key in data if key in KEYS]):
        return Phrase("confirm", f"press {keys[0]}", "", shape)
    names_a_target = any(text == shape.label for _, text in shape.fixed)
    if step.gesture == "call" or not names_a_target:
        # A one-word name such as "mv" says too little, so up to two variables are added to it.
        objects = [text for text in data.values() if _PLACEHOLDER.fullmatch(text)]
        text = " ".join([verb, *objects[:2]]) if " " not in verb else verb
        return Phrase("call", text, spoken(text), shape)
    return _on_screen(step, verb, arguments, [data[key] for key in data if key not in KEYS])


def _on_screen(step: PlannedStep, verb: str, arguments: dict[str, Any], data: list[str]) -> Phrase:
    shape = step.shape
    locator = next(key for key, text in shape.fixed if text == shape.label)
    label = str(arguments[locator])
    subject = plain_label((shape.label or "").replace(HOLE, " "))
    if shape.is_open:
        target = label
    elif shown := (subject if shape.is_literal else label):
        target = f'"{STATE.split(shown)[0] if _is_switch(step) else shown}"'
    else:
        target = f"the {_ROLES.get(shape.role, 'element')} that fits it, which has no label"
    if data:
        form = "select {} in {}" if "select" in verb else "type {} into {}"
        entry = spoken(data[0]) if _PLACEHOLDER.fullmatch(data[0]) else subject.lower()
        return Phrase(step.gesture, form.format(data[0], target), subject, shape, entry or "option")
    if locator == "url":
        verb, subject = "go to", label.partition("//")[2].partition("/")[2] or "the home page"
    return Phrase(
        step.gesture, f"{verb} {target}", spoken(label if shape.is_open else subject), shape
    )


def _is_switch(step: PlannedStep) -> bool:
    return step.gesture == "push" and step.shape.is_literal and step.shape.role != "link"


def summary(phrases: list[Phrase]) -> str:
    """The steps as one sentence, with no variables."""
    clauses = []
    for gesture, group in groupby(phrases, lambda phrase: phrase.gesture):
        alike = list(group)
        subjects = list(dict.fromkeys(phrase.subject for phrase in alike if phrase.subject))
        if gesture == "visit":
            clauses.append(f"go to {' > '.join(subjects)}")
        elif gesture == "pick":
            typed = {phrase.entry for phrase in phrases}
            names = ["matching result" if name in typed else name for name in subjects]
            clauses += [f"{'open' if 'url' in name else 'choose'} the {name}" for name in names]
        elif gesture in ("enter", "search"):
            verb = "select" if all(p.text.startswith("select") for p in alike) else "fill in"
            clauses.append(f"{verb} the {listing(list(dict.fromkeys(p.entry for p in alike)))}")
        else:
            is_plain = gesture != "call" and all(phrase.shape.is_literal for phrase in alike)
            clauses += [phrase.text if is_plain else spoken(phrase.text) for phrase in alike]
    *first, last = (clause for clause, _ in groupby(clauses))
    return ", ".join([*first, f"then {last}"]) if first else last


def spoken(text: str) -> str:
    text = _PLACEHOLDER.sub(lambda name: _ORDINAL.sub("", name[1]).replace("_", " "), text)
    return " ".join(re.sub(r"""[{}()\[\]"`]""", " ", text).split())


def one_line(text: str) -> str:
    """Joining a script's lines with spaces would make another command, so each break is shown."""
    return " ⏎ ".join(" ".join(line.split()) for line in text.splitlines() if line.strip())
