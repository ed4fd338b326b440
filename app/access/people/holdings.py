"""The tokens that a person answers for. Lock the person before changing any.

- A *standing token* has the rights that their groups gave at a sign-in, and a secret that nobody
  holds. Their console sessions and feeds depend on it, as those of anyone else depend on a token.
- Each machine that they log in has an expiring token.
- If they are an admin, they may have issued tokens under other names.
"""

from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, and_, delete, func, or_, select, update
from sqlalchemy.orm import Session

from app.access import audit
from app.access.credentials import add_token, new_secret
from app.access.people.groups import Grant, allows, grant_from, rules_for
from app.access.scope import namespace_names
from app.infra.db.tables import ConsoleSession, Person, Token
from app.settings import Settings

IS_LIVE = and_(
    Token.revoked_at.is_(None), or_(Token.expires_at.is_(None), Token.expires_at > func.now())
)
IS_STANDING = and_(
    Token.person_id.is_not_distinct_from(Token.principal_id), Token.machine.is_(None)
)


def lock_person(session: Session, *which: ColumnElement[bool]) -> Person | None:
    query = select(Person).where(*which).with_for_update(of=Person, key_share=True)
    return session.scalar(query.execution_options(populate_existing=True))


def live_tokens(session: Session, person: Person, *which: ColumnElement[bool]) -> Sequence[Token]:
    query = select(Token).where(Token.person_id == person.principal_id, IS_LIVE, *which)
    return session.scalars(query).all()


def apply_groups(
    session: Session, settings: Settings, person: Person, groups: list[str]
) -> Token | None:
    """Returns the standing token for these groups, if they give anything."""
    left_a_group = not set(person.groups) <= set(groups)
    person.groups = groups
    rules, names = rules_for(settings, person.issuer, groups), namespace_names(session)
    grant = grant_from(rules, names)
    # The new token comes first. With no gap after the old ones, the feeds that it allows go on.
    standing = _renew_standing_token(session, person, grant) if grant else None
    # Only the provider's word ends anything for good. What the rules alone forbid is paused.
    if left_a_group:
        for token in live_tokens(session, person, Token.principal_id == person.principal_id):
            if not allows(rules, token.role, [names[id_] for id_ in token.namespace_ids or ()]):
                end_tokens(session, None, [token])
    return standing


def _renew_standing_token(session: Session, person: Person, grant: Grant) -> Token:
    """A token's rights never change, so other rights take another token."""
    held = live_tokens(session, person, IS_STANDING)
    current = next(filter(grant.equals, held), None)
    current = current or store_own_token(session, person, new_secret(), grant)
    earlier = [token for token in held if token is not current]
    theirs = ConsoleSession.token_id.in_([token.id for token in earlier])
    session.execute(update(ConsoleSession).where(theirs).values(token_id=current.id))
    end_tokens(session, None, filter(grant.covers, earlier))
    return current


def store_own_token(
    session: Session, person: Person, secret: str, grant: Grant, machine: str | None = None
) -> Token:
    token = Token(
        principal=person.principal, person_id=person.principal_id, role=grant.role, machine=machine
    )
    issuer_id = person.principal_id if machine else None
    return add_token(session, token, secret, issuer_id, grant.namespaces)


def end_tokens(session: Session, actor_id: int | None, tokens: Iterable[Token]) -> None:
    for token in tokens:
        token.revoked_at = func.now()
        session.execute(delete(ConsoleSession).filter_by(token_id=token.id))
        name = token.principal.name
        audit.record(session, actor_id, "token.revoke", token_id=str(token.id), name=name)
