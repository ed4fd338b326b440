"""From a person's groups to a role and namespaces, by SKILLYARD_OIDC_GROUPS."""

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import get_args

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access.scope import DEFAULT_NAMESPACE
from app.errors import SetupError
from app.infra.db.tables import Namespace, Role, Token
from app.settings import Settings
from app.skill_format import is_valid_name
from app.text import quoted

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


def read_rules(settings: Settings) -> list[GroupRule]:
    entries = re.split(r"[;\n]", settings.oidc_groups)
    return [_parse(entry.strip()) for entry in entries if entry.strip()]


def rules_for(settings: Settings, groups: Collection[str]) -> list[GroupRule]:
    return [rule for rule in read_rules(settings) if rule.group in groups]


def grant_from(
    session: Session, rules: list[GroupRule], *, at_most: Role = "admin"
) -> Grant | None:
    """The highest role that the rules give, in the namespaces where they give at least that.

    A token has one role. Adding the namespaces of a lower role would raise it there.
    """
    is_admin = any(rule.role == "admin" for rule in rules)
    if is_admin and at_most == "admin":
        return Grant("admin", None)
    existing = session.execute(select(Namespace.id, Namespace.name)).all()
    for rank in range(_ROLES.index(at_most), -1, -1):
        given = {name for rule in rules if rule.role in _ROLES[rank:] for name in rule.namespaces}
        if found := {id_: name for id_, name in existing if is_admin or name in given}:
            return Grant(_ROLES[rank], found)
    return None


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
        "Write it like `platform=admin; developers=agent:default,payments`."
    )
