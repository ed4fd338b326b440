"""Listing the served skills for a client's sync, each with any warning of harm from its trial."""

from pydantic import Field

from app.access import Caller
from app.evidence.trials.alerts import find_harm
from app.infra.db.paging import Page
from app.infra.registry import Registry
from app.skills.catalog import ListedSkill, SkillsQuery, list_skills
from app.wire import Message


class ServedSkill(ListedSkill):
    warnings: list[Message] = Field(description="Harm that a trial found, to you or to others.")


def list_with_warnings(registry: Registry, caller: Caller, query: SkillsQuery) -> Page[ServedSkill]:
    page = list_skills(registry, caller, query)
    named = {(item.namespace, item.name, item.version): item for item in page.items}
    warnings = find_harm(registry, caller, named).warnings
    items = [
        ServedSkill(**dict(item), warnings=[warnings[key]] if key in warnings else [])
        for key, item in named.items()
    ]
    return Page(items=items, next_cursor=page.next_cursor)
