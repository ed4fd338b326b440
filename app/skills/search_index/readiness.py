"""Whether this process can embed."""

from app.errors import Unavailable
from app.infra.registry import Registry
from app.skills.search_index.models import active_model, embed_queries


def can_embed(registry: Registry) -> bool:
    """False while a remote model is down. Raises if the database or a local model fails."""
    model = active_model(registry)
    try:
        embed_queries(registry, model, ["ready"], 8)
    except Unavailable:
        if model.spec.url is None:
            raise
        return False
    return True
