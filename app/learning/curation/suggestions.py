"""Storing what a curation round suggests, without repeating what a reviewer turned down."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import func, select
from sqlalchemy.orm import Session

from app.infra.db.tables import Proposal, ProposalKind
from app.skills.mirroring.lookup import DELETED


@dataclass(frozen=True)
class Suggestion:
    skill_id: int
    cause: str
    reason: str
    evidence: dict[str, Any]
    # The cause, then `id@number` of each version that it is about.
    basis: str
    weight: int = 1
    into_id: int | None = None


def has_new_evidence(weight: int, weight_when_refused: int) -> bool:
    """What was refused is proposed again only once the evidence for it has doubled."""
    return weight >= 2 * max(weight_when_refused, 1)


def lock_proposals(session: Session, namespace_id: int) -> None:
    """Keeps a round from overwriting a concurrent decision. Take this lock before any skill's."""
    session.execute(select(func.pg_advisory_xact_lock(func.hashtext(f"proposals {namespace_id}"))))


def store_suggestions(
    session: Session, namespace_id: int, kind: ProposalKind, suggestions: Iterable[Suggestion]
) -> int:
    """Make the open proposals of this kind match `suggestions`, and count the new ones.

    A skill gets one at a time: the first of its suggestions that was not turned down.
    """
    lock_proposals(session, namespace_id)
    refused: dict[str, int] = defaultdict(lambda: -1)
    still_open: dict[str, Proposal] = {}
    earlier = select(Proposal).filter_by(namespace_id=namespace_id, kind=kind)
    # Proposals about skills that were deleted at their source belong to mirroring, so a curation
    # round leaves them alone.
    earlier = earlier.where(Proposal.cause != DELETED)
    for proposal in session.scalars(earlier.where(Proposal.status != "obsolete")):
        if proposal.status == "open":
            still_open[proposal.basis] = proposal
        else:
            # If an accepted proposal is suggested again, someone undid it, which is a refusal too.
            refused[proposal.basis] = max(refused[proposal.basis], proposal.weight)

    added, covered = 0, set()
    for suggestion in suggestions:
        was_refused = suggestion.basis in refused
        if suggestion.skill_id in covered or (
            was_refused and not has_new_evidence(suggestion.weight, refused[suggestion.basis])
        ):
            continue
        covered.add(suggestion.skill_id)
        if (current := still_open.pop(suggestion.basis, None)) is None:
            current = Proposal(namespace_id=namespace_id, kind=kind)
            session.add(current)
            added += 1
        for field, value in vars(suggestion).items():
            setattr(current, field, value)
    for proposal in still_open.values():
        proposal.status, proposal.decided_at = "obsolete", datetime.now(UTC)
    return added
