"""Passing an episode to another principal, who then writes to it and gets the same draws."""

from sqlalchemy import func, or_, select
from sqlalchemy.orm import Session

from app.access import Caller, audit, find_namespace, write
from app.episodes.ownership import find_episode, lock_episodes, not_yours
from app.episodes.views import EpisodePath, EpisodeState, state_fields
from app.errors import NotFound
from app.infra.db.tables import Namespace, Principal, Token
from app.text import clean_text
from app.wire import Reference, RequestBody, example


class Handover(RequestBody):
    model_config = example(to="night-shift-agent")

    to: Reference


@write
def hand_over(
    session: Session, caller: Caller, path: EpisodePath, request: Handover
) -> EpisodeState:
    namespace = find_namespace(session, caller, path.namespace, "agent")
    same_id = lock_episodes(session, caller, path.id)
    episode = find_episode(session, caller, namespace.id, path.id)
    if episode not in same_id:
        raise not_yours(path.id)
    heir = _find_heir(session, namespace, request.to)
    for part in same_id:
        if part is episode or part.is_stub:
            part.owner = heir
    audit.record(
        session,
        caller.principal_id,
        "episode.handover",
        namespace_id=namespace.id,
        episode=path.id,
        to=heir.name,
    )
    return EpisodeState(**state_fields(namespace.name, episode))


def _find_heir(session: Session, namespace: Namespace, name: str) -> Principal:
    """The new owner must be able to write. Otherwise nobody could use the episode or pass it on."""
    may_write = select(Token.principal_id).where(
        Token.role != "reader",
        or_(Token.namespace_ids.is_(None), Token.namespace_ids.contains([namespace.id])),
        Token.revoked_at.is_(None),
        or_(Token.expires_at.is_(None), Token.expires_at > func.now()),
    )
    heir = session.scalar(
        select(Principal).where(Principal.name == clean_text(name), Principal.id.in_(may_write))
    )
    if heir is None:
        # Every cause gets the same error, so that a caller cannot probe others' roles and tokens.
        raise NotFound(
            "principal_not_found",
            f"No principal {name[:100]!r} can write in {namespace.name}. Check the name, or ask "
            "an admin to give it an agent token there. The episode is still yours.",
        )
    return heir
