"""The ways of acting on a brief. Each gives a pending version with its reasons."""

from typing import Annotated, Literal

from pydantic import Field
from sqlalchemy import exists, select

from app.access import Caller
from app.access.idempotency import checks_then_writes
from app.errors import Conflict
from app.infra.db.tables import Version
from app.infra.registry import Registry
from app.learning.curation.refinement.base_version import Base, Change, load_base, propose
from app.learning.curation.refinement.briefs import get_brief
from app.learning.curation.refinement.claims import end_own_claim, require_unclaimed
from app.learning.curation.refinement.description import better_description
from app.learning.curation.refinement.draft_evidence import copy_sources
from app.learning.curation.refinement.drafts import find_briefed_skill, find_draft
from app.learning.curation.refinement.fold_lessons import fold
from app.learning.curation.refinement.model_patch import patch_with_model
from app.learning.curation.suggestions import has_new_evidence
from app.skill_format import redact_text
from app.skills.downloads import load_whole
from app.skills.lookup import SkillPath, versions_of
from app.skills.origins import Origin
from app.skills.publish import Published
from app.skills.submission import SubmittedFile
from app.text import CleanText
from app.wire import ModelName, RequestBody, VersionNumber, example

Reason = Annotated[CleanText, Field(min_length=1, max_length=2000)]


class Revision(RequestBody):
    """What is left out stays as it is in `base_version`."""

    model_config = example(
        base_version=1,
        reasons=["Three agents found that it fails inside a transaction."],
        body="Run CREATE INDEX CONCURRENTLY outside any transaction.",
    )

    base_version: VersionNumber = Field(description="The `version` of the brief.")
    reasons: list[Reason] = Field(min_length=1, max_length=20)
    description: str | None = None
    body: str | None = None
    files: list[SubmittedFile] = Field(default=[], description="To add or replace.")
    remove: list[CleanText] = Field(default=[], description="Paths of files to leave out.")
    model: ModelName | None = None


@checks_then_writes
def submit_revision(
    registry: Registry, caller: Caller, path: SkillPath, revision: Revision
) -> Published:
    """An agent's own answer to a brief. It ends the agent's claim."""
    with registry.db.read() as session:
        skill = find_briefed_skill(session, caller, path)
        require_unclaimed(session, caller, skill)
        draft = find_draft(session, skill)
        if draft and draft.number != revision.base_version == skill.last_served_version:
            # The revision is based on the served version, so the newer draft is ignored.
            draft = None
        files = load_whole(session, skill, draft) if draft else []
    base = Base(path, skill, draft, files) if draft else load_base(registry, caller, path)
    if revision.base_version != base.version.number:
        raise Conflict(
            "stale_base_version",
            f"This revises version {revision.base_version}, but the brief is now about version "
            f"{base.version.number}. Read it again.",
            newest_version=base.version.number,
        )
    change = Change(
        reasons=[redact_text(reason) for reason in revision.reasons],
        description=revision.description,
        body=revision.body,
        put=[file.decode() for file in revision.files],
        remove=revision.remove,
        author_model=revision.model,
    )
    published = propose(registry, caller, base, "agent", change)
    if draft and published.created:
        with registry.db.transaction() as session:
            copy_sources(session, draft.key, published.version)
    end_own_claim(registry, caller, base.skill)
    return published


def refine(
    registry: Registry,
    caller: Caller,
    path: SkillPath,
    method: Literal["fold", "model", "description"],
    *,
    automatic: bool = False,
) -> Published | None:
    """None if there is nothing to change.

    An `automatic` refinement also leaves alone a skill that is mature or claimed, and a change that
    was refused before.
    """
    brief = get_brief(registry, caller, path)
    if brief.revision is not None:
        raise Conflict(
            "revision_under_way",
            f"Version {brief.revision} of {path.name} already revises it. Decide on that first.",
        )
    problems = [problem for problem in brief.problems if not problem.disputed]
    if not problems or (automatic and (brief.mature or brief.claimed_by)):
        return None
    base = load_base(registry, caller, path)
    if automatic and _author_has_moved_on(registry, base):
        return None
    if method == "fold":
        change = fold(base.body, problems)
    elif method == "description":
        change = better_description(registry, base)
    else:
        change = patch_with_model(registry, caller, base, problems)
    if change is None or (automatic and _was_turned_down(registry, base, method, change)):
        return None
    published = propose(registry, caller, base, method, change)
    if not (published.created or automatic):
        raise Conflict(
            "nothing_changed",
            f"This would repeat version {published.version}, which is {published.status}. Wait for "
            "new reports, or revise the skill yourself.",
        )
    return published if published.created else None


def _author_has_moved_on(registry: Registry, base: Base) -> bool:
    """Whether an author has a newer version pending. A revision of `base` would displace it."""
    pending = exists().where(
        versions_of(base.skill),
        Version.number > base.version.number,
        Version.status == "pending",
        Version.origin.is_(None),
    )
    with registry.db.read() as session:
        return bool(session.scalar(select(pending)))


def _was_turned_down(registry: Registry, base: Base, method: str, change: Change) -> bool:
    # The caller has checked that no revision is under way, so every revision of this base was
    # rejected, was withdrawn or lost its trial. Revisions of other bases are ignored, since they
    # may have been rejected only for being outdated.
    later = select(Version.origin).where(
        versions_of(base.skill),
        Version.origin["base_version"].as_integer() == base.version.number,
    )
    with registry.db.read() as session:
        origins = [Origin.model_validate(origin) for origin in session.scalars(later)]
    return any(
        origin.method == method and not has_new_evidence(change.weight, origin.weight)
        for origin in origins
    )
