"""One call for all that an episode should have in its prompt, within a budget of tokens."""

from app.retrieval.context.pipeline import build_context
from app.retrieval.context.views import Context, ContextRequest

__all__ = ["Context", "ContextRequest", "build_context"]
