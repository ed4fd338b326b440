"""One skill of an import, before it is sent."""

from collections.abc import Callable
from dataclasses import dataclass

from skillyard._local.uploads import Upload


@dataclass(frozen=True)
class Item:
    source: str
    """The path, or the file and line, that messages name for this item."""
    likely_name: str
    """A guess at the registry's name for it. Items with the same guess are sent in order."""
    load: Callable[[], Upload]
    name: str | None = None
    namespace: str | None = None
    base_version: int | None = None
    digest: Callable[[], str] | None = None
    """For a folder: a hash that changes whenever `load`'s result does, and takes less time."""


@dataclass(frozen=True)
class Refusal:
    source: str
    code: str
    detail: str
