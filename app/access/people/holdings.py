"""The tokens that a person answers for. Lock the person before changing any.

- One *standing token* has the rights that their groups give, and a secret that nobody holds. Their
  console sessions and feeds depend on it, as those of anyone else depend on a token.
- Each machine that they log in has an expiring token.
- If they are an admin, they may have issued tokens under other names.
"""

from collections.abc import Iterable, Sequence

from sqlalchemy import ColumnElement, and_, delete, func, or_, select, update
from sqlalchemy.orm import Session

from app.access import audit
from app.access.credentials import add_token, new_secret
from app.access.people.groups import Grant, grant_from, rules_for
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


def standing_token(session: Session, person: Person) -> Token | None:
    return next(iter(live_tokens(session, person, IS_STANDING)), None)


def apply_groups(session: Session, settings: Settings, person: Person) -> Token | None:
    """Ends what the person's groups no longer give. Returns their standing token, if any."""
    rules = rules_for(settings, person.groups)
    for login in live_tokens(session, person, Token.machine.is_not(None)):
        allowed = grant_from(session, rules, at_most=login.role)
        if not (allowed and allowed.covers(login)):
            end_tokens(session, None, [login])

    grant = grant_from(session, rules)
    before = standing_token(session, person)
    if before and grant and grant.equals(before):
        return before
    # A token's rights never change, so it is replaced. With no gap between the two, the feeds that
    # both allow go on.
    after = store_own_token(session, person, new_secret(), grant) if grant else None
    if before and after:
        moved = update(ConsoleSession).filter_by(token_id=before.id).values(token_id=after.id)
        session.execute(moved)
    end_tokens(session, None, [before] if before else [])
    return after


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
