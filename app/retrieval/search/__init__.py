"""Finding the skills that fit a task. `pipeline` lists the steps, and each has a file."""

from app.retrieval.search.pipeline import search
from app.retrieval.search.views import SearchReply, SearchRequest, SearchResult

__all__ = ["SearchReply", "SearchRequest", "SearchResult", "search"]
