"""Skill names from an agent's machine, which has other skills too. Unknown names are ignored."""

from collections import defaultdict
from collections.abc import Iterable
from typing import Annotated

from pydantic import Field
from sqlalchemy import ARRAY, Select, Text, any_, func, literal, select, union
from sqlalchemy.orm import Session

from app.access import Caller, within_reach
from app.infra.db.tables import Namespace, Skill, SkillName
from app.text import clean_text

MAX_NAMES = 2000

SkillNames = Annotated[list[str], Field(max_length=MAX_NAMES)]


class NamedSkills:
    """Each is written `name`, `namespace/name` or `plugin:name`, perhaps with `@version`."""

    def __init__(self, written: Iterable[str]) -> None:
        # For each name, the namespaces that it was written with. An empty one stands for any.
        self.namespaces: dict[str, set[str]] = {}
        for text in written:
            path = clean_text(text).strip().lower().rpartition(":")[2].partition("@")[0]
            namespace, _, name = path.rpartition("/")
            self.namespaces.setdefault(name, set()).add(namespace)

    def has(self, namespace: str, name: str) -> bool:
        return not self.namespaces.get(name, set()).isdisjoint((namespace, ""))


def find_used(
    session: Session, caller: Caller, names: NamedSkills, home_id: int
) -> set[tuple[int, int]]:
    """The namespace id and skill id of each named skill.

    A name without a namespace means the skill in `home_id`, or else the only skill with that name.
    """
    by_name = defaultdict(list)
    for skill in session.execute(ever_served(session, caller, names)):
        by_name[skill.name].append(skill)
    meant = []
    for name, skills in by_name.items():
        written = names.namespaces[name]
        meant += [skill for skill in skills if skill.namespace in written]
        nearest = [skill for skill in skills if skill.namespace_id == home_id] or skills
        if written == {""} and len(nearest) == 1:
            meant += nearest
    return {(skill.namespace_id, skill.skill_id) for skill in meant}


def ever_served(session: Session, caller: Caller, names: NamedSkills) -> Select[str, str, int, int]:
    """The skills with these names that can have reached the caller's machine, in any namespace.

    A merged skill's name stands for the skill that stayed, and a renamed skill has several.
    """
    wanted = any_(literal(list(names.namespaces), ARRAY(Text)))
    named = union(
        select(Skill.namespace_id, Skill.id, Skill.name)
        .join(Namespace)
        .where(within_reach(session, caller, Namespace.id, None), Skill.name == wanted),
        select(SkillName.namespace_id, SkillName.skill_id, SkillName.name).where(
            SkillName.name == wanted
        ),
    ).subquery()
    return (
        select(
            Namespace.name.label("namespace"),
            named.c.name,
            Skill.namespace_id,
            func.coalesce(Skill.merged_into_id, Skill.id).label("skill_id"),
        )
        .join_from(Namespace, Skill)
        .join(named, (named.c.namespace_id == Skill.namespace_id) & (named.c.id == Skill.id))
        .where(within_reach(session, caller, Namespace.id, None))
        .where(Skill.last_served_version.is_not(None))
    )
