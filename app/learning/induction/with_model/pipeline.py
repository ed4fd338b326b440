"""An induction with a model: read what is new, then publish its lessons and its notes."""

from contextlib import suppress

from app.errors import Conflict
from app.infra.providers.chat import Chat
from app.infra.registry import Registry
from app.learning.induction.publishing import Publisher
from app.learning.induction.with_model.allowance import OverBudget
from app.learning.induction.with_model.note_drafts import draft_notes, forget_notes
from app.learning.induction.with_model.patching import publish_patches
from app.learning.induction.with_model.reading import count_readings, read_new_episodes
from app.text import counted


def require_chat(registry: Registry) -> Chat:
    if registry.chat is None:
        raise Conflict(
            "no_chat_model",
            "This method needs a language model. Set SKILLYARD_CHAT_URL and SKILLYARD_CHAT_MODEL, "
            "or use the method `mining`.",
        )
    return registry.chat


def induce_with_model(publisher: Publisher) -> str | None:
    """Returns what was left undone, if anything."""
    registry, batch = publisher.registry, publisher.batch
    chat, is_read, is_merged = require_chat(registry), False, False
    with suppress(OverBudget):
        read_new_episodes(registry, chat, batch)
        is_read = True
    with suppress(OverBudget):
        if batch.options.method == "notes":
            publish_patches(chat, publisher)
        is_merged = True
    publisher.publish_drafts(draft_notes(registry, batch))
    forget_notes(registry, batch)

    undone = []
    if not (is_read and is_merged):
        undone.append("It stopped at its budget of tokens.")
    if failed := count_readings(registry, batch)[1]:
        undone.append(f"The model gave no usable reply to {counted(failed, 'request')}.")
    return " ".join([*undone, "The next induction goes on from there."]) if undone else None
