"""Working out a version's holds. They depend on what is served, so they are never cached."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    ScalarSelect,
    and_,
    case,
    exists,
    func,
    literal_column,
    select,
)
from sqlalchemy.orm import Session, aliased

from app.infra.db.tables import Namespace, Skill, Status, Version, VersionKey
from app.skills.calls import call_warnings
from app.skills.eval_holds import LACKS_EVAL, MAY_TAKE_PROMPTS, TAKES_PROMPTS
from app.skills.gate import (
    BASE_QUARANTINED,
    BURIES_REVISION,
    HELD_EARLIER,
    NOT_MAINTAINER,
    Circumstances,
    reasons_to_hold,
)
from app.skills.key_list import IS_LISTED, KEY, listed
from app.skills.lookup import OF_SKILL
from app.skills.origins import Origin
from app.skills.outdated import base_hold
from app.wire import Message

# An upgrade puts this among a version's permissions until `app.skills.recheck` has read them anew.
UNREAD = "unread"

_REFUSALS = ("rejected", "quarantined", "purged")
_Other = aliased(Version)
# A prepared statement's parameter cannot match a partial index, so these are literals.
_IS_REFUSED = _Other.status.in_([literal_column(f"'{status}'") for status in _REFUSALS])
_OF_SAME_SKILL = and_(
    _Other.namespace_id == Version.namespace_id, _Other.skill_id == Version.skill_id
)


def _first_status(where: ColumnElement[bool], *order: ColumnElement[Any]) -> ScalarSelect[Status]:
    first = select(_Other.status).where(_OF_SAME_SKILL, where).order_by(*order).limit(1)
    return first.correlate(Version).scalar_subquery()


def _if_refusal(status: ScalarSelect[Status]) -> ColumnElement[Status | None]:
    return case({refusal: refusal for refusal in _REFUSALS}, value=status)


# WIDENS and REFUSAL are SQL, so that the queue's order and each decision share one definition.
# A version widens unless the served one has all of its permissions. A served version that itself
# awaits review does not count.
WIDENS = and_(
    func.jsonb_array_length(Version.permissions) > 0,
    ~exists()
    .where(
        _OF_SAME_SKILL,
        OF_SKILL,
        _Other.number == Skill.served_version,
        # A version below the served one is served only once that is withdrawn, so it cannot rely
        # on the served one's permissions.
        (_Other.number < Version.number) | Version.unreviewed,
        ~_Other.unreviewed,
        ~_Other.permissions.contains([UNREAD]),
        _Other.permissions.contains(Version.permissions),
    )
    .correlate(Version),
)
# The status of a refused version that makes this one suspect: the skill's last decided version,
# the version just before this one, or a version with the same content.
REFUSAL: ColumnElement[Status | None] = case(
    (
        exists().where(_OF_SAME_SKILL, _IS_REFUSED).correlate(Version),
        func.coalesce(
            _if_refusal(
                _first_status(
                    _Other.status != "pending", _Other.decided_at.desc(), _Other.number.desc()
                )
            ),
            _if_refusal(
                _first_status(
                    (_Other.number < Version.number) & _Other.status.not_in(["pending", "yanked"]),
                    _Other.number.desc(),
                )
            ),
            _first_status((_Other.digest == Version.digest) & _IS_REFUSED),
        ),
    )
)
# Built once, since SQLAlchemy takes longer to build it than Postgres takes to run it.
_CIRCUMSTANCES = (
    select(*KEY, Namespace.review, Skill.retired_at, WIDENS, REFUSAL)
    .add_columns(MAY_TAKE_PROMPTS, TAKES_PROMPTS, LACKS_EVAL)
    .join_from(Version, Skill, OF_SKILL)
    .join(Namespace, Namespace.id == Version.namespace_id)
    .where(IS_LISTED)
)


def judge(session: Session, versions: Sequence[Version]) -> dict[VersionKey, list[Message]]:
    """The gate's reasons against each version, as things stand."""
    if not versions:
        return {}
    by_key = {version.key: version for version in versions}
    rows = session.execute(_CIRCUMSTANCES, listed(by_key)).all()
    unavailable = call_warnings(session, [v.key for v in versions if v.kind == "workflow"])
    holds = {}
    for *ids, review, retired_at, widens, refusal, may_take, takes, lacks_eval in rows:
        version = by_key[VersionKey(*ids)]
        on_record = held_for(version)
        origin = version.origin and Origin.model_validate(version.origin)
        holds[version.key] = reasons_to_hold(
            Circumstances(
                review=review,
                blocking_findings=sum(finding["blocking"] for finding in version.findings),
                tests=version.tests_state,
                widens_permissions=widens,
                # Trust depends on the role of the token that published, so it is not judged again.
                author_is_trusted=NOT_MAINTAINER.code not in on_record,
                buries_revision=BURIES_REVISION.code in on_record,
                refusal=refusal,
                is_proposal=bool(origin and origin.is_proposal),
                is_retired=retired_at is not None,
                unavailable_callees=len(unavailable.get(version.key, [])),
                is_unreviewed=version.unreviewed,
                base_was_quarantined=version.unreviewed and BASE_QUARANTINED.code in on_record,
                may_take_prompts=may_take,
                takes_prompts=takes,
                lacks_eval=lacks_eval,
            )
        )
    return holds


def holds_to_show(session: Session, versions: Sequence[Version]) -> dict[VersionKey, list[Message]]:
    """The current holds of each waiting version, and the recorded holds of each decided one."""
    now = judge(session, [version for version in versions if version.awaits_review])
    for version in versions:
        if version.origin and version.status == "pending":
            skill = session.get_one(Skill, (version.namespace_id, version.skill_id))
            # This hold comes and goes with other versions, so it is never stored.
            if outdated := base_hold(session, skill, version):
                now[version.key].insert(0, outdated)
    return {
        version.key: (now[version.key] or [HELD_EARLIER])
        if version.key in now
        else [Message.model_validate(hold) for hold in version.holds]
        for version in versions
    }


def held_for(version: Version) -> set[str]:
    """The codes of the stored holds, which are written at publish, after tests and at approval."""
    return {hold["code"] for hold in version.holds}
