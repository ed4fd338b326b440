"""Proposing a skill that is proven in one namespace to another."""

from pydantic import Field
from sqlalchemy import select

from app.access import Caller, find_namespace
from app.access.idempotency import checks_then_writes
from app.errors import Conflict
from app.evidence.trials.read import get_evidence
from app.infra.db.tables import Skill, Standing, Version
from app.infra.registry import Registry
from app.learning.curation.refinement.base_version import Base, load_base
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
    """Only the skill's files and the summary figures of its trial leave the namespace."""
    with registry.db.read() as session:
        # Letting content out is a reviewer's decision.
        skill = find_skill(session, caller, path, "reviewer")
        path = SkillPath(path.namespace, skill.name)  # It may have been given by a former name.
        target = find_namespace(session, caller, request.to, "agent")
    base = load_base(registry, caller, path)
    if target.id == base.skill.namespace_id:
        raise Conflict("invalid_promotion", f"{path} is already there. Name another namespace.")
    proof = _proof(registry, caller, base)
    if request.name is None:
        _refuse_taken_name(registry, target.id, path)

    # Folded lessons quote this namespace's notes, so they do not leave it.
    body = without_lessons(base.body)
    limits = Limits.from_settings(registry.settings)
    package = revised(base.files, limits, name=request.name or path.name, body=body)
    _refuse_other_callees(registry, caller, base, target.id, package)
    reasons = [f"Trials in {path.namespace} showed that version {base.version.number} helps."]
    if body != base.body:
        reasons.append("The lessons that were folded into it there are left out.")
    source = Lineage(
        namespace=path.namespace,
        name=path.name,
        version=base.version.number,
        digest=base.version.digest,
        proof=proof,
    )
    origin = Origin(method="promotion", reasons=reasons, source=source)
    return publish(registry, caller, target.name, package, origin=origin)


def _proof(registry: Registry, caller: Caller, base: Base) -> Proof | None:
    """The figures of the trial against no skill, or None if it only beat another version."""
    with registry.db.read() as session:
        standing = session.get(Standing, base.version.key)
    served = base.skill.served_version == base.version.number
    if not served or standing is None or standing.verdict != "helps":
        raise Conflict(
            "not_proven",
            f"No trial has shown that the served version of {base.path} helps. Turn trials on "
            "and wait for a verdict, or publish a copy yourself.",
        )
    trials = get_evidence(registry, caller, base.path, base.version.number).trials
    proofs = (Proof.model_validate(t) for t in trials if not t.baseline and t.verdict == "helps")
    return next(proofs, None)


def _refuse_other_callees(
    registry: Registry, caller: Caller, base: Base, target_id: int, package: Package
) -> None:
    """A call names a skill and a number, which may be other content in the target namespace."""
    targets = {call.target for call in package.workflow.calls} if package.workflow else set()
    if not targets:
        return
    with registry.db.read() as session:
        here = find_callees(session, caller, base.skill.namespace_id, targets)
        there = find_callees(session, caller, target_id, targets)
    for (name, number), callee in there.items():
        source = (callee.version.origin or {}).get("source") or {}
        if here[name, number].version.digest not in (callee.version.digest, source.get("digest")):
            raise Conflict(
                "callee_differs",
                f"It calls {name} version {number}, which there has other content. Publish a "
                "copy there yourself, with the calls that you mean.",
            )


def _refuse_taken_name(registry: Registry, target_id: int, path: SkillPath) -> None:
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
