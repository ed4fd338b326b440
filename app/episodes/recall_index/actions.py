"""An action as hashes: which action it is, and what in the state it points at."""

import json
import re
from dataclasses import dataclass

from app.episodes.recall_index.elements import (
    ID_ARGUMENTS,
    TYPED,
    RawAction,
    arguments_of,
    element_id_of,
    element_line,
    element_name,
)
from app.episodes.recall_index.hashing import NO_IDS, among, distinct, hash_text, hash_texts
from app.episodes.recall_index.states import ELEMENT_ID, State, leaves, plain, without_numbers
from app.skills.search_index.words import Ids, tokenize_as_english

_MAX_VALUES = 16
# A longer value is free text that the agent wrote, and does not name anything in the state.
_MAX_NAME_CHARACTERS = 200
_MAX_TARGETS = 32
_MAX_TARGET_LINES = 4
_MAX_SCANNED_LINES = 50
_TYPING = re.compile(r"fill|type|input|enter|write|keys|search")


@dataclass(frozen=True)
class Move:
    # Equal for actions that count as one.
    identity: int
    verb: int
    # The words and pairs of words that the action names and the state shows.
    targets: Ids
    # The lines of the state that best show the targets. They tell an empty field from a filled one.
    target_lines: Ids


def read_move(action: RawAction, state: State, observation: str) -> Move:
    verb, values = _split(action)
    identity = _spelling(action)
    if (element_id := element_id_of(action)) and (line := element_line(element_id, observation)):
        names = [element_name(line)]
        identity = json.dumps([verb, *names, *_details(action, observation)])
    elif isinstance(action, str):
        names = [value for _, value in values]
    elif names := [value for key, value in values if key not in TYPED and _shows(state, value)]:
        if _is_typing(action):
            kept = {key: value for key, value in action["arguments"].items() if key not in TYPED}
            identity = _spelling({"name": verb, "arguments": kept})
    else:
        names = [value for _, value in values if _shows(state, value)]
    named = distinct(NO_IDS, *map(_mentions, names))
    targets = named[among(named, state.mentions)][:_MAX_TARGETS]
    return Move(
        hash_text(identity), hash_text(verb), targets, _lines_showing(names, targets, state)
    )


def parts_of(action: RawAction | None) -> Ids:
    """The action as a set of hashes. The overlap of two such sets is the actions' similarity."""
    if action is None:
        return NO_IDS
    verb, values = _split(action)
    parts = [value for key, value in values if key not in TYPED]
    if isinstance(action, str):
        parts = " ".join(parts).split()[:_MAX_VALUES]
    return hash_texts([verb, *(f"{verb} {part}" for part in parts)])


def verb_of(action: RawAction) -> str:
    return _split(action)[0]


def _is_typing(action: RawAction) -> bool:
    """A general tool such as `computer` has its verb in the argument `action`, so check both."""
    return bool(_TYPING.search(f"{verb_of(action)} {arguments_of(action).get('action')}"))


def _details(action: RawAction, observation: str) -> list[str]:
    """The action's arguments other than its element, such as a key, an option or a drop target."""
    if _is_typing(action):
        return []
    others = {key: value for key, value in arguments_of(action).items() if key not in ID_ARGUMENTS}
    values = [value[:_MAX_NAME_CHARACTERS] for _, value in leaves(others)][:_MAX_VALUES]
    lines = [
        re.fullmatch(ELEMENT_ID, value) and element_line(value, observation) for value in values
    ]
    return sorted(
        element_name(line) if line else value for value, line in zip(values, lines, strict=True)
    )


def _split(action: RawAction) -> tuple[str, list[tuple[str, str]]]:
    """A call's name and arguments, or a command's first word and the rest."""
    if isinstance(action, str):
        verb, *rest = action.replace("(", " ", 1).split(None, 1) or [""]
        values = [("", value) for value in rest]
    else:
        verb, values = action["name"], sorted(leaves(action["arguments"]))[:_MAX_VALUES]
    short = [(key, value) for key, value in values if len(value) <= _MAX_NAME_CHARACTERS]
    return verb.lower(), [(key, plain(value).lower()) for key, value in short]


def _spelling(action: RawAction) -> str:
    return (
        " ".join(action.split()) if isinstance(action, str) else json.dumps(action, sort_keys=True)
    )


def _mentions(text: str) -> Ids:
    tokens = tokenize_as_english(text)
    return distinct(tokens.terms, tokens.phrases)


def _shows(state: State, value: str) -> bool:
    return bool(value.strip()) and value in state.text


def _lines_showing(names: list[str], targets: Ids, state: State) -> Ids:
    """The lines that hold the most of what the action names."""
    words = {word for name in names for word in re.findall(r"\w+", name)}
    lines: set[str] = set()
    for word in sorted(words, key=lambda word: (-len(word), word))[:_MAX_VALUES]:
        at = 0
        for _ in range(_MAX_SCANNED_LINES):
            if (found := state.text.find(word, at)) < 0:
                break
            end = state.text.find("\n", found)
            at = end if end >= 0 else len(state.text)
            lines.add(state.text[state.text.rfind("\n", 0, found) + 1 : at])
    wanted = set(targets.tolist())
    held = {}
    for line in lines:
        tokens = tokenize_as_english(line[:1000])
        held[line] = wanted.intersection(tokens.terms.tolist() + tokens.phrases.tolist())
    chosen: list[str] = []
    while held and len(chosen) < _MAX_TARGET_LINES:
        best = min(held, key=lambda line: (-len(held[line] & wanted), len(line), line))
        if not held[best] & wanted:
            break
        wanted -= held.pop(best)
        chosen.append(without_numbers(best))
    return hash_texts(chosen)
