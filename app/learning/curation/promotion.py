"""Proposing a skill that is proven in one namespace to another."""

from pydantic import Field
from sqlalchemy import select

from app.access import Caller, find_namespace
from app.access.idempotency import checks_then_writes
from app.errors import Conflict
from app.evidence.trials.read import get_evidence
from app.infra.db.tables import Skill, Standing, Version
from app.infra.registry import Registry
from app.learning.curation.refinement.base_version import Subject, load_subject
from app.learning.curation.refinement.fold_lessons import without_lessons
from app.skill_format import Limits, Package
from app.skill_format.revising import revised
from app.skills.calls import find_callees
from app.skills.lookup import OF_SKILL, SkillPath, find_skill
from app.skills.origins import Lineage, Origin, Proof
from app.skills.publish import Published, publish
from app.wire import Reference, RequestBody, example


class Promotion(RequestBody):
    model_config = example(to="shared")

    to: Reference = Field(description="The namespace. You need the agent role there.")
    name: Reference | None = Field(None, description="Its name there; by default the same.")


@checks_then_writes
def promote_to(
    registry: Registry, caller: Caller, path: SkillPath, request: Promotion
) -> Published:
    """Only its files and summary figures leave the namespace."""
    with registry.db.read() as session:
        # Letting content out is a reviewer's decision.
        find_skill(session, caller, path, "reviewer")
        target = find_namespace(session, caller, request.to, "agent")
    subject = load_subject(registry, caller, path)
    if target.id == subject.skill.namespace_id:
        raise Conflict("invalid_promotion", f"{path} is already there. Name another namespace.")
    proof = _proof(registry, caller, subject)
    if request.name is None:
        _refuse_strangers_name(registry, target.id, path)

    # Folded lessons are this namespace's notes, word for word.
    body = without_lessons(subject.body)
    limits = Limits.from_settings(registry.settings)
    package = revised(subject.files, limits, name=request.name or path.name, body=body)
    _refuse_other_callees(registry, caller, subject, target.id, package)
    reasons = [f"Trials in {path.namespace} showed that version {subject.version.number} helps."]
    if body != subject.body:
        reasons.append("The lessons that were folded into it there are left out.")
    source = Lineage(
        namespace=path.namespace,
        name=path.name,
        version=subject.version.number,
        digest=subject.version.digest,
        proof=proof,
    )
    origin = Origin(method="promotion", reasons=reasons, source=source)
    return publish(registry, caller, target.name, package, origin=origin)


def _proof(registry: Registry, caller: Caller, subject: Subject) -> Proof | None:
    """None for a version that is proven by having beaten a proven one."""
    with registry.db.read() as session:
        standing = session.get(Standing, subject.version.key)
    served = subject.skill.served_version == subject.version.number
    if not served or standing is None or standing.verdict != "helps":
        raise Conflict(
            "not_proven",
            f"No trial has shown that the served version of {subject.path} helps. Turn trials on "
            "and wait for a verdict, or publish a copy yourself.",
        )
    trials = get_evidence(registry, caller, subject.path, subject.version.number).trials
    proofs = (Proof.model_validate(t) for t in trials if not t.baseline and t.verdict == "helps")
    return next(proofs, None)


def _refuse_other_callees(
    registry: Registry, caller: Caller, subject: Subject, target_id: int, package: Package
) -> None:
    """A call goes by name and number, which there may be something that was never tried."""
    targets = {call.target for call in package.workflow.calls} if package.workflow else set()
    if not targets:
        return
    with registry.db.read() as session:
        here = find_callees(session, caller, subject.skill.namespace_id, targets)
        there = find_callees(session, caller, target_id, targets)
    for (name, number), callee in there.items():
        source = (callee.version.origin or {}).get("source") or {}
        if here[name, number].version.digest not in (callee.version.digest, source.get("digest")):
            raise Conflict(
                "callee_differs",
                f"It calls {name} version {number}, which there has other content. Publish a "
                "copy there yourself, with the calls that you mean.",
            )


def _refuse_strangers_name(registry: Registry, target_id: int, path: SkillPath) -> None:
    namesake = (
        select(Version.origin["source"])
        .join(Skill, OF_SKILL)
        .where(Skill.namespace_id == target_id, Skill.name == path.name)
    )
    with registry.db.read() as session:
        sources = session.scalars(namesake).all()
    ours = (path.namespace, path.name)
    if sources and not any(s and (s["namespace"], s["name"]) == ours for s in sources):
        raise Conflict(
            "name_taken",
            f"Another skill there is called {path.name}. Give a `name`: a new one, or that one "
            "to propose this as its next version.",
        )
