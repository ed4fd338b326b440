"""The example fleet's skills: published, reviewed, reported on, and sometimes withdrawn."""

import hashlib
from collections.abc import Mapping

from app.access import Caller, find_namespace
from app.cli.demo.evals import evals_file, simulate_eval
from app.cli.demo.simulation import model_of, simulate_trial
from app.cli.demo.story import ExampleSkill
from app.evidence.experience.report import Report, report_experience
from app.infra.registry import Registry
from app.learning.curation.merging.accept import Merge, merge
from app.skill_format import Limits
from app.skills.draft import Incoming, prepare
from app.skills.lookup import SkillPath
from app.skills.mirroring.views import SentSource
from app.skills.publish import Published, publish_draft
from app.skills.retirement import retire
from app.skills.review import Verdict, decide_one
from app.skills.trial_candidates import promote
from app.web.console.templating import EXAMPLE_NAMESPACE

Agents = Mapping[int, Caller]


def submit(registry: Registry, agents: Agents, reviewer: Caller, skill: ExampleSkill) -> None:
    published = _publish(registry, agents, skill)
    path = SkillPath(EXAMPLE_NAMESPACE, published.name)
    if skill.cases:
        simulate_eval(registry, agents[skill.author], path, published.version, skill.cases)
    if skill.verdict:
        decide_one(registry, reviewer, path, published.version, skill.verdict)


def serve(registry: Registry, agents: Agents, reviewer: Caller, skill: ExampleSkill) -> None:
    published = _publish(registry, agents, skill)
    path = SkillPath(EXAMPLE_NAMESPACE, published.name)
    state = decide_one(registry, reviewer, path, published.version, Verdict(decision="approve"))
    if state.rollout:
        promote(registry, reviewer, path, published.version)
    if skill.trial:
        simulate_trial(registry, agents, path, skill.trial)
    _report(registry, agents, path, skill)
    if skill.verdict:
        decide_one(registry, reviewer, path, published.version, skill.verdict)
    if skill.is_retired:
        retire(registry, reviewer, path)
    if skill.merged_into:
        merge(registry, reviewer, path, Merge(into=skill.merged_into))


def _publish(registry: Registry, agents: Agents, skill: ExampleSkill) -> Published:
    if skill.cases:
        skill = skill.model_copy(update={"files": [*skill.files, evals_file(skill.cases)]})
    author, package = (
        agents[skill.author],
        skill.to_package(Limits.from_settings(registry.settings)),
    )
    source = _source(skill) if skill.is_mirrored else None
    with registry.db.read() as session:
        namespace = find_namespace(session, author, EXAMPLE_NAMESPACE)
    incoming = Incoming(package, author_model=model_of(skill.author), source=source)
    return publish_draft(registry, author, prepare(registry, author, namespace, incoming))


def _source(skill: ExampleSkill) -> SentSource:
    made_up = hashlib.sha256(skill.body.encode()).hexdigest()
    return SentSource(
        repository="example.com/shop/skills",
        commit=made_up[:40],
        path=f"skills/{skill.name}",
        fingerprint=made_up,
    )


def _report(registry: Registry, agents: Agents, path: SkillPath, skill: ExampleSkill) -> None:
    for reports in skill.reports:
        for agent in reports.agents:
            report = Report(
                outcome=reports.outcome,
                effect="helped" if reports.outcome == "success" else None,
                note=reports.note,
                task=reports.task,
                model=model_of(agent),
            )
            report_experience(registry, agents[agent], path, report)
