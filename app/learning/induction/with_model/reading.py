"""Having the model read what it has not read yet. Each reply is kept, so no work is lost."""

from collections.abc import Sequence

from pydantic import BaseModel
from sqlalchemy import func, select

from app.infra.db.tables import Episode, ModelReading
from app.infra.providers.chat import BadReply, Chat
from app.infra.registry import Registry
from app.learning.induction.batch import Batch
from app.learning.induction.with_model.allowance import SHARE_FOR_MERGING, Allowance
from app.learning.induction.with_model.patches import ask_for_patches
from app.learning.induction.with_model.project_skills import Library
from app.learning.induction.with_model.prompts import ask_for_notes
from app.learning.induction.with_model.turns import Turn
from app.learning.induction.with_model.unread import TURNS, Part, unread_parts

# If the model fails on at least this many parts, and on at least half of those tried, it is too
# weak to be worth more requests.
_MAX_BAD_REPLIES = 5


def read_new_episodes(registry: Registry, chat: Chat, batch: Batch) -> None:
    """A part on which the model fails is left for the next induction, and the others are read."""
    allowance = Allowance(registry, batch, reserved_share=SHARE_FOR_MERGING)
    library, fault = Library(registry, batch), None
    for part, failures in unread_parts(registry, batch):
        allowance.begin_step()
        try:
            written = _read(chat, allowance, batch, library, part)
        except BadReply as error:
            fault = error
            _keep(registry, chat, batch, part, [], failures=failures + 1)
            read, failed = count_readings(registry, batch)
            if failed >= max(_MAX_BAD_REPLIES, read):
                raise
        else:
            _keep(registry, chat, batch, part, written, failures=0)
    if fault and not count_readings(registry, batch)[0]:
        raise fault


def _read(
    chat: Chat, allowance: Allowance, batch: Batch, library: Library, part: Part
) -> Sequence[BaseModel]:
    if not isinstance(part, Turn):
        return ask_for_notes(chat, allowance, batch.options.method, part)
    patches = ask_for_patches(chat, allowance, part, library.summaries(part.project))
    library.note_proposed(patches)
    return patches


def count_readings(registry: Registry, batch: Batch) -> tuple[int, int]:
    """How many parts this induction has read, and on how many the model failed."""
    counts = select(func.count(), func.count().filter(ModelReading.failures > 0)).where(
        ModelReading.namespace_id == batch.namespace_id,
        ModelReading.induction_id == batch.induction_id,
    )
    with registry.db.read() as session:
        tried, failed = session.execute(counts).one()
    return tried - failed, failed


def _keep(
    registry: Registry,
    chat: Chat,
    batch: Batch,
    part: Part,
    written: Sequence[BaseModel],
    failures: int,
) -> None:
    reading = ModelReading(
        namespace_id=batch.namespace_id,
        episode_id=part.episode.id,
        method=TURNS if isinstance(part, Turn) else batch.options.method,
        stretch=part.key,
        induction_id=batch.induction_id,
        model=chat.model,
        failures=failures,
        notes=[one.model_dump() for one in written],
    )
    episode = (batch.namespace_id, part.episode.id)
    with registry.db.transaction() as session:
        # It may have been deleted while the model was reading.
        if session.get(Episode, episode, with_for_update={"read": True, "of": Episode}):
            session.merge(reading)
