"""From a person's groups to a role and namespaces, by SKILLYARD_OIDC_GROUPS.

Each process applies its own settings to every request, and stores nothing of them. So a faulty
setting only pauses what it does not allow, in the processes that have it, until it is mended.
"""

import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cache
from typing import get_args

from sqlalchemy import ColumnElement, and_, false, or_, true

from app.access.scope import DEFAULT_NAMESPACE
from app.errors import SetupError
from app.infra.db.tables import Namespace, Person, Role, Token
from app.settings import Settings
from app.skill_format import is_valid_name
from app.text import quoted

EXAMPLE_RULES = "platform=admin; developers=agent:default,payments"

_ROLES: tuple[Role, ...] = get_args(Role)
# A role inside a group's name, unless an LDAP name goes on after it, as in `cn=admin,ou=teams`.
_EARLIER_RULE = re.compile(rf"=\s*({'|'.join(_ROLES)})[:,\s](?!(?i:cn|ou|dc|o)=)")


@dataclass(frozen=True)
class GroupRule:
    group: str
    role: Role
    namespaces: tuple[str, ...]


@dataclass(frozen=True)
class Grant:
    """What one token can hold."""

    role: Role
    # Names by id. None for an admin, who reaches all.
    namespaces: dict[int, str] | None

    def covers(self, token: Token) -> bool:
        if _ROLES.index(token.role) > _ROLES.index(self.role):
            return False
        return self.namespaces is None or set(token.namespace_ids or ()) <= self.namespaces.keys()

    def equals(self, token: Token) -> bool:
        reach = None if self.namespaces is None else sorted(self.namespaces)
        return (token.role, token.namespace_ids) == (self.role, reach)


def read_rules(settings: Settings) -> tuple[GroupRule, ...]:
    return _parse_all(settings.oidc_groups)


def rules_for(settings: Settings, issuer: str, groups: Collection[str]) -> list[GroupRule]:
    """Another provider's groups may have the same names, and mean nothing here."""
    if issuer != _issuer(settings):
        return []
    return [rule for rule in read_rules(settings) if rule.group in groups]


def allows(rules: list[GroupRule], role: Role, namespaces: Collection[str]) -> bool:
    if any(rule.role == "admin" for rule in rules):
        return True
    return role != "admin" and set(namespaces) <= _given(rules, role)


def person_has(settings: Settings, role: Role) -> ColumnElement[bool]:
    """`allows` as SQL, for a query over `Person` and `Namespace`."""
    ways = (
        and_(
            Person.groups.contains([rule.group]),
            true() if rule.role == "admin" else Namespace.name.in_(rule.namespaces),
        )
        for rule in read_rules(settings)
        if rule.role in _at_least(role)
    )
    return and_(Person.issuer == _issuer(settings), or_(false(), *ways))


def grant_from(
    rules: list[GroupRule], existing: dict[int, str], *, at_most: Role = "admin"
) -> Grant | None:
    """The highest role that the rules give, in the existing namespaces where they give it.

    A token has one role. Adding the namespaces of a lower role would raise it there.
    """
    if at_most == "admin" and allows(rules, "admin", ()):
        return Grant("admin", None)
    for role in _ROLES[_ROLES.index(at_most) :: -1]:
        if found := {id_: name for id_, name in existing.items() if allows(rules, role, [name])}:
            return Grant(role, found)
    return None


def _issuer(settings: Settings) -> str:
    return (settings.oidc_issuer or "").rstrip("/")


def _at_least(role: Role) -> tuple[Role, ...]:
    return _ROLES[_ROLES.index(role) :]


def _given(rules: list[GroupRule], role: Role) -> set[str]:
    return {name for rule in rules if rule.role in _at_least(role) for name in rule.namespaces}


@cache
def _parse_all(text: str) -> tuple[GroupRule, ...]:
    return tuple(_parse(entry.strip()) for entry in re.split(r"[;\n]", text) if entry.strip())


def _parse(entry: str) -> GroupRule:
    # A group's name may hold `=`, `,` and `:`, as an LDAP name does, so the last `=` splits.
    group, _, rights = (part.strip() for part in entry.rpartition("="))
    role, colon, listed = (part.strip() for part in rights.partition(":"))
    names = tuple(name.strip() for name in listed.split(",")) if colon else (DEFAULT_NAMESPACE,)
    if not group:
        raise _malformed(entry, "names no group")
    if _EARLIER_RULE.search(group):
        raise _malformed(entry, "holds several rules, which need `;` between them")
    if role not in _ROLES:
        raise _malformed(entry, f"has none of the roles {', '.join(_ROLES)}")
    if role == "admin" and colon:
        raise _malformed(entry, "limits an admin, but admins reach every namespace")
    if not all(map(is_valid_name, names)):
        raise _malformed(entry, "lists something that cannot be a namespace's name")
    return GroupRule(group, role, names)


def _malformed(entry: str, cause: str) -> SetupError:
    return SetupError(
        f"SKILLYARD_OIDC_GROUPS is not valid: {quoted(entry)} {cause}. "
        f"Write it like `{EXAMPLE_RULES}`."
    )
