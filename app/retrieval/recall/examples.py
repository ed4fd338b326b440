"""The stored step that stands for an action, and what came of it."""

from collections.abc import Sequence
from dataclasses import dataclass

from app.episodes.recall_index.elements import RawAction, element_id_of, element_line
from app.episodes.recall_index.states import plain
from app.episodes.sharing import Audience, Mask
from app.episodes.terms import as_document
from app.infra.db.database import DriverConnection
from app.retrieval.recall import queries
from app.retrieval.recall.candidates import Neighbour
from app.skills.search_index.packing import binary_cursor, pack_array

MAX_RESULT_CHARACTERS = 600


@dataclass(frozen=True)
class Example:
    action: RawAction
    result: str | None
    element: str | None


def load_actions(
    connection: DriverConnection, steps: Sequence[Neighbour]
) -> list[RawAction | None]:
    """The steps' unmasked actions. None for a step that was deleted a moment ago."""
    rows = binary_cursor(connection).execute(queries.ACTIONS, _places(steps)).fetchall()
    found: dict[int, RawAction] = dict(rows)
    return [found.get(place) for place in range(1, len(steps) + 1)]


def load_examples(
    connection: DriverConnection, steps: Sequence[Neighbour], observation: str, audience: Audience
) -> list[Example | None]:
    """The steps, masked for the audience. None for a step that was deleted a moment ago."""
    examples: list[Example | None] = [None] * len(steps)
    rows = binary_cursor(connection).execute(queries.STEPS, _places(steps)).fetchall()
    for place, action, result in rows:
        step = steps[place - 1]
        mask, element = audience.mask(step.namespace_id), _element(connection, step, action)
        examples[place - 1] = Example(
            mask.action(action, element_id_of(action) if element else None),
            result and _shown_result(mask, action, result, observation),
            element and mask.element(element),
        )
    return examples


def _places(steps: Sequence[Neighbour]) -> list[object]:
    return [
        pack_array([step.namespace_id for step in steps]),
        pack_array([step.episode_id for step in steps], "int8"),
        pack_array([step.position for step in steps]),
    ]


def _shown_result(mask: Mask, action: RawAction, result: str, observation: str) -> str | None:
    """Only whole JSON can be masked field by field, so JSON is shortened after masking."""
    text = result if as_document(result) else shorten(result, observation)
    shown = mask.result(text, action)
    return shown and shorten(shown, observation)


def shorten(result: str, observation: str) -> str:
    """Shorten a long result, such as the next page, to the lines that the asker does not see
    already.
    """
    if len(result) <= MAX_RESULT_CHARACTERS:
        return result
    lines = [line.strip() for line in plain(result).split("\n")]
    if len(lines) > 1:
        if len(result) >= queries.READ_CHARACTERS:
            # Reading stopped inside this line, and half a line would always look new.
            lines.pop()
        in_view = {line.strip() for line in plain(observation[: 2 * len(result)]).split("\n")}
        result = "\n".join(line for line in lines if line and line not in in_view) or result
    if len(result) <= MAX_RESULT_CHARACTERS:
        return result
    return result[: MAX_RESULT_CHARACTERS - 1] + "…"


def _element(connection: DriverConnection, step: Neighbour, action: RawAction) -> str | None:
    if (element_id := element_id_of(action)) is None:
        return None
    place = {"space": step.namespace_id, "run": step.episode_id, "step": step.position}
    row = connection.execute(queries.AROUND_ELEMENT, place | {"id": element_id}).fetchone()
    return element_line(element_id, row[0]) if row else None
