"""Reading one version, or a skill's history."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.access import Caller
from app.infra.db.paging import Page, PageRequest, paginate
from app.infra.db.tables import (
    Principal,
    Review,
    Skill,
    Utility,
    Version,
)
from app.infra.registry import Registry
from app.skill_format import SKILL_MD, read_body
from app.skills.calls import call_warnings, load_workflow
from app.skills.holds import holds_to_show
from app.skills.lookup import (
    SkillPath,
    find_content,
    find_skill,
    follow_merge,
    version_purged,
    versions_of,
    visible_to,
)
from app.skills.mirroring.lookup import is_retired_by_source
from app.skills.rejections import rejection_for
from app.skills.renames import rename_warnings
from app.skills.similar import advice_for
from app.skills.storage import list_files, load_files
from app.skills.utility_scores import SCORES_OF_VERSION
from app.skills.views import (
    YANKED,
    ReviewView,
    VersionDetail,
    VersionSummary,
    summarise,
    summary_fields,
)
from app.wire import Message


def list_versions(
    registry: Registry, caller: Caller, path: SkillPath, page: PageRequest
) -> Page[VersionSummary]:
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
        return paginate(
            session,
            select(Version, Utility)
            .outerjoin(Utility, SCORES_OF_VERSION)
            .where(versions_of(skill), visible_to(caller)),
            page,
            by=[Version.number],
            descending=True,
            render=lambda row: summarise(path.namespace, skill, row.Version, row.Utility),
        )


def get_version(
    registry: Registry, caller: Caller, path: SkillPath, number: int | None = None
) -> VersionDetail:
    """The version with this number, or the served one."""
    with registry.db.read() as session:
        named = find_skill(session, caller, path)
        skill = follow_merge(session, named, number)
        version = find_content(session, caller, skill, number)
        files = list_files(session, version.key)
        skill_md = load_files(session, version.key, only=SKILL_MD)
        if not skill_md:
            raise version_purged(skill, version)
        sees_review = version.author_id == caller.principal_id or caller.has_role("reviewer")
        workflow = load_workflow(session, version)
        return VersionDetail(
            **summary_fields(path.namespace, skill, version, session.get(Utility, version.key)),
            full_description=version.full_description or version.description,
            body=read_body(skill_md[0].content),
            variables=workflow.variables if workflow else [],
            steps=workflow.steps if workflow else [],
            files=files,
            repaired=version.original_sha256 is not None,
            warnings=[*_service_warnings(session, path, named, version), *version.warnings],
            findings=version.findings,
            holds=holds_to_show(session, [version])[version.key] if sees_review else [],
            similar=advice_for(session, path.namespace, version) if sees_review else [],
            origin=version.origin,
            reviews=_reviews(session, version) if sees_review else [],
            rejection=rejection_for(session, caller, version),
        )


def _service_warnings(
    session: Session, path: SkillPath, named: Skill, version: Version
) -> list[Message]:
    warnings = [YANKED] if version.status == "yanked" else []
    if named.merged_into_id is not None:
        message = f"{named.name} was merged into {follow_merge(session, named).name}. Use that."
        warnings.append(Message(code="merged", message=message))
    elif named.retired_at is not None:
        by_source = is_retired_by_source(session, named)
        message = "Its source no longer has" if by_source else "A reviewer retired"
        warnings.append(Message(code="retired", message=f"{message} {named.name}."))
    elif path.name != named.name and version.number <= (named.served_version or 0):
        message = f"{path.name} is served under the name {named.name}."
        warnings.append(Message(code="renamed", message=message))
    if version.number > (named.served_version or 0) and named.merged_into_id is None:
        warnings += rename_warnings(named, version.name)
    if version.kind == "workflow":
        warnings += call_warnings(session, [version.key]).get(version.key, [])
    return warnings


def _reviews(session: Session, version: Version) -> list[ReviewView]:
    query = (
        select(Review.decision, Review.comment, Review.created_at, Principal.name.label("reviewer"))
        .filter_by(**version.key._asdict())
        .outerjoin(Principal)
        .order_by(Review.id)
    )
    return [ReviewView.model_validate(row) for row in session.execute(query)]
