"""A note's text as a lesson, the hash that equivalent notes share, and its embedding."""

import hashlib
import re
import unicodedata
from dataclasses import dataclass

from app.errors import Unavailable
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.skill_format.statements import statement_key
from app.skills.search_index.models import active_model, embed_queries
from app.skills.search_index.unspaced import non_ascii_share

MAX_LESSON_CHARACTERS = 2000
# The end of a note may hold its condition, so a longer note is never cut. This stands in for it.
TOO_LONG = "A note is too long to show here. Read it whole in the skill's experience log."
_SAMPLED_CHARACTERS = 500
_MAX_TOKENS = 128

_BLANK = re.compile("[\ufeff\u200b]")


@dataclass(frozen=True)
class Meaning:
    model_id: int
    vector: Vectors
    # The cosine of unrelated texts under this model.
    unrelated: float

    def cosine_at(self, likeness: float) -> float:
        return self.unrelated + likeness * (1 - self.unrelated)


def lesson_text(note: str) -> str:
    text = one_line(note)
    return text if len(text) <= MAX_LESSON_CHARACTERS else TOO_LONG


def note_hash(note: str) -> bytes:
    """Equal for notes that say the same, also if they are too long to show."""
    return hashlib.sha256(statement_key(one_line(note)).encode()).digest()[:16]


def one_line(note: str) -> str:
    return " ".join(unicodedata.normalize("NFC", _BLANK.sub("", note)).split())


def understand(registry: Registry, text: str) -> Meaning | None:
    """None if the embedder is down or cannot read the text. Call it outside any transaction."""
    model = active_model(registry)
    foreign = non_ascii_share(text[:_SAMPLED_CHARACTERS])
    if model.calibration is None or not model.calibration.can_read(foreign):
        return None
    try:
        (vector,) = embed_queries(registry, model, [text], _MAX_TOKENS)
    except Unavailable:
        return None
    return Meaning(model.id, vector, model.calibration.unrelated)
