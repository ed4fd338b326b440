"""One page of any list that the registry returns."""

from typing import Any

from skillyard.models.base import Model


class Page(Model):
    items: list[dict[str, Any]]
    next_cursor: str | None = None
