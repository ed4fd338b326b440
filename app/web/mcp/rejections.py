"""Telling an author's agent that its version was rejected, and why."""

from contextlib import suppress

from app.access import Caller
from app.errors import Gone, NotFound
from app.infra.registry import Registry
from app.skills.lookup import SkillPath
from app.skills.publish import Published
from app.skills.read import get_version
from app.skills.rejections import own_rejection
from app.skills.views import Rejection
from app.web.mcp.untrusted_text import PAGE_CHARACTERS, frame

# It leaves room in one reply for a page of the skill.
_MAX_REASON = PAGE_CHARACTERS // 4


def explain(rejection: Rejection) -> str:
    said = f"Version {rejection.version} was rejected"
    if not rejection.comment:
        return f"{said}, with no reason given."
    cut = "\nThe reason goes on: `skillyard show` prints it whole."
    rest = cut if len(rejection.comment) > _MAX_REASON else ""
    return f"{said}. The reason:\n{frame(rejection.comment[:_MAX_REASON])}{rest}"


def hint(registry: Registry, caller: Caller, path: SkillPath) -> str:
    """Empty unless the last version that the caller sent was rejected."""
    if rejection := own_rejection(registry, caller, path):
        number = rejection.version
        return f"Your version {number} was rejected: get_skill with version={number} says why."
    return ""


def behind(registry: Registry, caller: Caller, published: Published) -> str | None:
    """The rejection that a publish repeats or follows, if the caller may know of it."""
    path = SkillPath(published.namespace, published.name)
    follows = any(hold.code == "follows_refusal" for hold in published.holds)
    if published.status != "rejected" and not follows:
        return None
    # The same content may be another author's version, which this caller cannot read.
    with suppress(NotFound, Gone):
        if rejection := get_version(registry, caller, path, published.version).rejection:
            return explain(rejection)
    return None
