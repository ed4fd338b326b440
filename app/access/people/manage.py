"""Listing, disabling and enabling people."""

from collections.abc import Sequence
from datetime import datetime

from pydantic import Field
from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from app.access import audit
from app.access.caller import Caller
from app.access.idempotency import write
from app.access.people.groups import grant_from, rules_for
from app.access.people.holdings import IS_LIVE, end_tokens, live_tokens, lock_person
from app.access.scope import namespace_names
from app.access.tokens import TokenView, view_token
from app.errors import NotFound
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import Feed, Person, Principal, Role, Token
from app.infra.registry import Registry
from app.settings import Settings
from app.text import clean_text, quoted
from app.wire import Reference, Reply, RequestBody, example

_IS_ISSUED = Token.principal_id != Token.person_id


class PeopleQuery(PageRequest):
    q: Reference | None = Field(None, description="A part of a name or an e-mail address.")


class Disabling(RequestBody):
    model_config = example(keep_issued_tokens=False)

    keep_issued_tokens: bool = Field(
        False, description="Spare the tokens that they made as an admin, whose secrets they saw."
    )


class PersonView(Reply):
    name: str = Field(description="Their principal. It is set at the first sign-in, and stays.")
    issuer: str
    subject: str
    full_name: str | None
    email: str | None
    groups: list[str] = Field(description="As of their latest sign-in.")
    role: Role | None = Field(description="In the console. Null if they hold nothing now.")
    namespaces: list[str] | None = Field(description="Null for an admin, who reaches all.")
    logins: list[TokenView] = Field(description="Their machines' valid tokens.")
    issued_tokens: list[TokenView] = Field(
        description="Valid tokens that they made as an admin, or that were made with those."
    )
    signed_in_at: datetime | None
    disabled_at: datetime | None


class DisabledPerson(PersonView):
    revoked_tokens: list[TokenView] = Field(description="The issued tokens that this ended.")


def list_people(registry: Registry, caller: Caller, query: PeopleQuery) -> Page[PersonView]:
    caller.require("admin")
    people = select(Person).join(Principal)
    if text := (query.q or "").strip():
        columns = (Principal.name, Person.full_name, Person.email)
        people = people.where(or_(*(one.icontains(text, autoescape=True) for one in columns)))
    with registry.db.read() as session:
        page = paginate(session, people, query, by=[Principal.name], render=lambda row: row.Person)
        views = _views(session, registry.settings, page.items)
        return Page(items=views, next_cursor=page.next_cursor)


def disable_person(
    registry: Registry, caller: Caller, name: str, request: Disabling
) -> DisabledPerson:
    return _disable_person(registry, caller, registry.settings, name, request)


def enable_person(registry: Registry, caller: Caller, name: str) -> PersonView:
    """They can sign in again. What they held stays ended."""
    return _enable_person(registry, caller, registry.settings, name)


@write
def _disable_person(
    session: Session, caller: Caller, settings: Settings, name: str, request: Disabling
) -> DisabledPerson:
    person = _find(session, caller, name)
    issued = live_tokens(session, person, _IS_ISSUED)
    disable(session, caller.principal_id, person, keep_issued_tokens=request.keep_issued_tokens)
    names = namespace_names(session)
    revoked = [view_token(token, names) for token in issued if token.revoked_at]
    return DisabledPerson(**dict(_views(session, settings, [person])[0]), revoked_tokens=revoked)


@write
def _enable_person(session: Session, caller: Caller, settings: Settings, name: str) -> PersonView:
    person = _find(session, caller, name)
    if person.disabled_at:
        person.disabled_at = None
        _audit(session, caller.principal_id, "person.enable", person)
    return _views(session, settings, [person])[0]


def disable(session: Session, actor_id: int, person: Person, *, keep_issued_tokens: bool) -> None:
    """Sessions and approved logins depend on tokens, so they end with them."""
    which = [~_IS_ISSUED] if keep_issued_tokens else []
    end_tokens(session, actor_id, live_tokens(session, person, *which))
    _revoke_feeds(session, actor_id, person, own_only=keep_issued_tokens)
    if person.disabled_at is None:
        person.disabled_at = func.now()
        _audit(session, actor_id, "person.disable", person)
    session.flush()


def _revoke_feeds(session: Session, actor_id: int, person: Person, *, own_only: bool) -> None:
    """A feed lasts while its principal has any token, and others may hold one of a shared name."""
    made_by = Feed.creator_id if own_only else Feed.person_id
    theirs = select(Feed).where(made_by == person.principal_id, Feed.revoked_at.is_(None))
    for feed in session.scalars(theirs).all():
        feed.revoked_at = func.now()
        audit.record(
            session,
            actor_id,
            "feed.revoke",
            namespace_id=feed.namespace_id,
            feed_id=str(feed.id),
            label=feed.label,
        )


def _find(session: Session, caller: Caller, name: str) -> Person:
    caller.require("admin")
    named = select(Principal.id).filter_by(name=clean_text(name)).scalar_subquery()
    person = lock_person(session, Person.principal_id == named)
    if person is None:
        raise NotFound(
            "person_not_found",
            f"Nobody has signed in as {quoted(name)}. GET /v1/people lists those who have.",
        )
    return person


def _audit(session: Session, actor_id: int, action: str, person: Person) -> None:
    # A restore reads these events to learn who must stay disabled.
    name = person.principal.name
    audit.record(session, actor_id, action, name=name, issuer=person.issuer, subject=person.subject)


def _views(session: Session, settings: Settings, people: Sequence[Person]) -> list[PersonView]:
    held: dict[int | None, list[Token]] = {person.principal_id: [] for person in people}
    tokens = select(Token).where(Token.person_id.in_(held), IS_LIVE).order_by(Token.created_at)
    for token in session.scalars(tokens):
        held[token.person_id].append(token)
    names = namespace_names(session)
    return [_view(settings, person, held[person.principal_id], names) for person in people]


def _view(
    settings: Settings, person: Person, held: list[Token], names: dict[int, str]
) -> PersonView:
    name = person.principal.name
    tokens = [view_token(token, names) for token in held]
    has_standing = any(one.name == name and not one.machine for one in tokens)
    rules = rules_for(settings, person.issuer, person.groups) if has_standing else []
    grant = grant_from(rules, names)
    reach = grant.namespaces if grant else {}
    return PersonView(
        name=name,
        issuer=person.issuer,
        subject=person.subject,
        full_name=person.full_name,
        email=person.email,
        groups=person.groups,
        role=grant.role if grant else None,
        namespaces=None if reach is None else sorted(reach.values()),
        logins=[one for one in tokens if one.machine],
        issued_tokens=[one for one in tokens if one.name != name],
        signed_in_at=person.signed_in_at,
        disabled_at=person.disabled_at,
    )
