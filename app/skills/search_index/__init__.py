"""Writing the search index. `app.retrieval.search` reads it."""

from app.skills.search_index.documents import forget, store
from app.skills.search_index.features import Features, SkillText, analyse
from app.skills.search_index.models import embed_texts, start
from app.skills.search_index.readiness import can_embed
from app.skills.search_index.serving import Served, serve
from app.skills.search_index.similar import Similar, similar

__all__ = [
    "Features",
    "Served",
    "Similar",
    "SkillText",
    "analyse",
    "can_embed",
    "embed_texts",
    "forget",
    "serve",
    "similar",
    "start",
    "store",
]
