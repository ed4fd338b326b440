"""A model's note: merging two as in "Break It Down, Pass It On", and writing one as a skill."""

import re

from pydantic import BaseModel

from app.skill_format.statements import statement_key

MAX_LINES = 15
CODE_FILE = "scripts/skill.py"

_PROCEDURE = "Procedure: "
_ARROW = " → "
_WORD = re.compile(r"\w+|[^\w\s.,'\u2019]")
_FULL_STOP = re.compile(r"(?<=[^\s.])\.$")
_FILLERS = {"a", "an", "the", "of", "s", "its", "their"}
_ORDERING = {"to", "from", "into", "onto", "with", "for", "before", "after", "then", "than", "not"}


class Note(BaseModel):
    name: str
    description: str
    procedure: list[str]
    facts: list[str]
    code: str | None = None
    model: str | None = None
    # Positions in its episode.
    first_step: int | None = None
    last_step: int | None = None


def merged(old: Note, new: Note) -> Note:
    """The new procedure replaces the old, and unseen facts are added while there is room.

    Embeddings rate "enable" and "disable" as alike. So a note that is described in other words
    replaces nothing, and becomes one line under its own description.
    """
    if _subject(old.description) == _subject(new.description):
        note, added = new, new.facts
    else:
        procedure = f"{_PROCEDURE}{_ARROW.join(new.procedure)}."
        note, added = old, [" ".join([new.description, procedure, *new.facts])]
    facts: dict[str, str] = {}
    for fact in (*old.facts, *added):
        facts.setdefault(statement_key(_FULL_STOP.sub("", fact)), fact)
    kept = {"name": old.name, "description": old.description}
    return note.model_copy(update=kept | {"facts": list(facts.values())[: MAX_LINES - 1]})


def _subject(description: str) -> list[str]:
    """The description's words, sorted unless a word such as "to" makes their order matter."""
    words = [word for word in _WORD.findall(description.casefold()) if word not in _FILLERS]
    return words if _ORDERING.intersection(words) else sorted(words)


def body_of(note: Note) -> str:
    parts = [
        _PROCEDURE + _ARROW.join(note.procedure),
        "\n".join(f"- {fact}" for fact in note.facts),
        f"As code, which has not been run: `{CODE_FILE}`." if note.code else "",
    ]
    return "\n\n".join(filter(None, parts)) + "\n"


def read_note(name: str, description: str, body: str) -> Note:
    first, *rest = body.strip().split("\n")
    return Note(
        name=name,
        description=description,
        procedure=first.removeprefix(_PROCEDURE).split(_ARROW),
        facts=[line.removeprefix("- ") for line in rest if line.startswith("- ")],
    )
