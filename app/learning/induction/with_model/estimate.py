"""What an induction would ask of the model, worked out without asking it."""

from pydantic import Field

from app.infra.providers.chat import Chat
from app.infra.registry import Registry
from app.learning.induction.batch import Batch
from app.learning.induction.with_model.patches import tokens_to_read
from app.learning.induction.with_model.project_skills import Library
from app.learning.induction.with_model.prompts import tokens_to_note
from app.learning.induction.with_model.turns import Turn
from app.learning.induction.with_model.unread import unread_parts
from app.wire import Reply


class Estimate(Reply):
    episodes: int = Field(0, description="Those that the model would read.")
    requests: int = Field(
        0,
        description="One for each turn or sub-task. Merging adds one for each skill that changes.",
    )
    input_tokens: int = Field(0, description="At three bytes a token, which is mostly too many.")
    max_output_tokens: int = Field(0, description="If every reply were as long as it may be.")


def estimate_reading(registry: Registry, chat: Chat, batch: Batch) -> Estimate:
    library, episodes, sizes = Library(registry, batch), set(), []
    for part, _ in unread_parts(registry, batch):
        episodes.add(part.episode.id)
        if isinstance(part, Turn):
            sizes.append(tokens_to_read(chat, part, library.summaries(part.project)))
        else:
            sizes.append(tokens_to_note(chat, batch.options.method, part))
    return Estimate(
        episodes=len(episodes),
        requests=len(sizes),
        input_tokens=sum(sizes),
        max_output_tokens=len(sizes) * chat.output_tokens,
    )
