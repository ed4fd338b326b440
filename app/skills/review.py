"""Reviewers' decisions, on one version or on many at once."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import Field
from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller, find_namespace, write
from app.errors import Conflict
from app.infra.db.tables import Skill, Version, VersionKey
from app.infra.registry import Registry
from app.skill_format import redact_text
from app.skills.decisions import Decision, apply_decision
from app.skills.holds import held_for, judge
from app.skills.key_list import IS_LISTED, listed
from app.skills.lookup import SkillPath, find_ids, skill_not_found, version_not_found
from app.skills.outdated import base_hold
from app.skills.risk import RISKY_HOLDS
from app.skills.serving import refresh_served
from app.skills.views import Decided, state_of
from app.text import CleanText, clean_text
from app.wire import Message, Reference, RequestBody, VersionNumber, check_text_size, example

MAX_DECISIONS = 500


class Verdict(RequestBody):
    model_config = example(decision="approve", comment="Tried it on staging.")

    decision: Decision
    comment: CleanText | None = None
    overrides: list[CleanText] | None = Field(
        None,
        max_length=50,
        description="The codes of the holds that you saw. Approving is refused if the version has "
        "another risky one by now. By default any, or in a batch those that it had at publish.",
    )


class VersionVerdict(Verdict):
    model_config = example(namespace="default", name="hello", version=1, decision="approve")

    namespace: Reference
    name: Reference
    version: VersionNumber


class Verdicts(RequestBody):
    decisions: list[VersionVerdict] = Field(min_length=1, max_length=MAX_DECISIONS)
    skip_risky: bool = Field(
        False, description="Leave as it is each version whose approval would override a risky hold."
    )


def decide_one(
    registry: Registry, caller: Caller, path: SkillPath, number: int, verdict: Verdict
) -> Decided:
    addressed = VersionVerdict.model_construct(
        namespace=clean_text(path.namespace),
        name=clean_text(path.name),
        version=number,
        decision=verdict.decision,
        comment=verdict.comment,
        overrides=list(RISKY_HOLDS) if verdict.overrides is None else verdict.overrides,
    )
    return decide(registry, caller, [addressed])[0]


def decide(
    registry: Registry,
    caller: Caller,
    verdicts: Sequence[VersionVerdict],
    *,
    skip_risky: bool = False,
) -> list[Decided]:
    """All of the decisions take effect, in order, or none does."""
    for verdict in verdicts:
        check_text_size("comment", verdict.comment, registry.settings.max_text_bytes)
    return _decide(registry, caller, verdicts, skip_risky)


@write
def _decide(
    session: Session, caller: Caller, verdicts: Sequence[VersionVerdict], skip_risky: bool
) -> list[Decided]:
    skills = _lock_skills(session, caller, verdicts)
    versions = _load_versions(session, skills, verdicts)
    holds = judge(session, [version for version in versions if version.awaits_review])
    changed = set()
    copies = defaultdict[Version, list[tuple[Skill, Version]]](list)
    for verdict, skill, version in zip(verdicts, skills, versions, strict=True):
        if verdict.decision != "approve":
            changed.add(skill)
        elif version.awaits_review:
            if skill in changed or version.origin:
                # An earlier decision of this batch may have changed the served version.
                refresh_served(session, [skill])
                holds |= judge(session, [version])
            is_outdated = version.status == "pending" and base_hold(session, skill, version)
            if skip_risky and (
                is_outdated or any(h.code in RISKY_HOLDS for h in holds[version.key])
            ):
                continue
            if not is_outdated:  # `apply_decision` refuses an outdated one.
                _override_holds(verdict, version, holds[version.key])
        copies[version] += apply_decision(
            session,
            skill,
            version,
            verdict.decision,
            reviewer_id=caller.principal_id,
            # Comments are never purged, and a comment about a leaked secret may quote the secret.
            comment=verdict.comment and redact_text(verdict.comment),
        )
    refresh_served(session, list(dict.fromkeys(skills)))
    return [
        Decided(
            **dict(state_of(verdict.namespace, skill, version)),
            copies=[state_of(verdict.namespace, *copy) for copy in copies[version]],
        )
        for verdict, skill, version in zip(verdicts, skills, versions, strict=True)
    ]


def _override_holds(verdict: VersionVerdict, version: Version, holds: list[Message]) -> None:
    """Records the holds that an approval overrides. Refuses if the reviewer missed a risky one."""
    seen = held_for(version) if verdict.overrides is None else set(verdict.overrides)
    if unseen := [hold for hold in holds if hold.code in RISKY_HOLDS - seen]:
        raise Conflict(
            "risk_changed",
            f"{verdict.name} version {version.number} was not approved, since it has a hold that "
            f"you may not have seen. {' '.join(hold.message for hold in unseen)} "
            "Look at it again, and approve it by itself.",
            current_status=version.status,
            holds=[hold.code for hold in unseen],
        )
    version.holds = [hold.model_dump() for hold in holds]


def _lock_skills(
    session: Session, caller: Caller, verdicts: Sequence[VersionVerdict]
) -> list[Skill]:
    """Each verdict's skill. Locks are taken in one order, so that batches cannot deadlock."""
    namespace_ids = {
        name: find_namespace(session, caller, name, "reviewer").id
        for name in dict.fromkeys(verdict.namespace for verdict in verdicts)
    }
    ids = {
        name: find_ids(session, namespace_id, {v.name for v in verdicts if v.namespace == name})
        for name, namespace_id in namespace_ids.items()
    }
    for verdict in verdicts:
        if verdict.name not in ids[verdict.namespace]:
            raise skill_not_found(SkillPath(verdict.namespace, verdict.name))
    wanted = [ids[verdict.namespace][verdict.name] for verdict in verdicts]
    query = (
        select(Skill)
        .where(Skill.namespace_id.in_(namespace_ids.values()), Skill.id.in_(wanted))
        .order_by(Skill.id)
        .with_for_update(key_share=True)
    )
    found = {skill.id: skill for skill in session.scalars(query)}
    return [found[skill_id] for skill_id in wanted]


def _load_versions(
    session: Session, skills: Sequence[Skill], verdicts: Sequence[VersionVerdict]
) -> list[Version]:
    wanted = [
        VersionKey(skill.namespace_id, skill.id, verdict.version)
        for skill, verdict in zip(skills, verdicts, strict=True)
    ]
    versions = session.scalars(select(Version).where(IS_LISTED), listed(wanted))
    found = {version.key: version for version in versions}
    for verdict, key in zip(verdicts, wanted, strict=True):
        if key not in found:
            raise version_not_found(verdict.name, verdict.version)
    return [found[key] for key in wanted]
