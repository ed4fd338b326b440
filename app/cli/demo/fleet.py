"""Simulated agents at work, so that every page of the console has something to show."""

from dataclasses import replace
from itertools import count
from typing import Any

from sqlalchemy import select

from app.access import Caller, find_namespace
from app.access.credentials import authenticate, new_secret
from app.access.namespaces import NewNamespace, create_namespace
from app.access.operator import act_as
from app.access.tokens import NewToken, create_token
from app.cli.demo.examples import EXAMPLE_AUTHOR
from app.cli.demo.simulation import (
    HOLDOUT_SHARE,
    model_of,
    simulate_failed_job,
    simulate_holdout,
    simulate_trial,
)
from app.cli.demo.story import EpisodeTemplate, ExampleSkill, read_story
from app.cli.demo.usage import simulate_usage
from app.episodes.record import EpisodeReport, record_episode
from app.episodes.views import EpisodePath
from app.errors import Conflict
from app.evidence.experience.report import Report, report_experience
from app.evidence.utility.jobs import refresh_utility
from app.infra.db.tables import Role, Skill, VersionKey
from app.infra.registry import Registry
from app.learning.curation.jobs import run_curation
from app.learning.curation.manage import NewCuration, start_curation
from app.learning.induction.jobs import run_induction
from app.learning.induction.manage import NewInduction, start_induction
from app.skill_format import Limits
from app.skills.feeds.manage import NewFeed, create_feed
from app.skills.lookup import SkillPath
from app.skills.publish import Published, publish
from app.skills.review import Verdict, decide_one
from app.skills.trial_candidates import promote
from app.tasks.corpus.manage import NewTasks, add_tasks
from app.web.console.templating import EXAMPLE_NAMESPACE

_AGENTS = (1, 2, 3, 4)


def load_fleet(registry: Registry) -> None:
    """Fills the example namespace, unless it exists already."""
    admin = replace(act_as(registry, EXAMPLE_AUTHOR), secret=new_secret())
    try:
        wanted = NewNamespace(name=EXAMPLE_NAMESPACE, trials=True, holdout=HOLDOUT_SHARE)
        create_namespace(registry, admin, wanted)
    except Conflict:
        return
    with registry.db.read() as session:
        namespace_id = find_namespace(session, admin, EXAMPLE_NAMESPACE).id
    reviewer = _new_caller(registry, admin, "example-reviewer", "reviewer")
    agents = {n: _new_caller(registry, admin, f"example-agent-{n}", "agent") for n in _AGENTS}
    story = read_story()

    add_tasks(registry, agents[1], NewTasks(namespace=EXAMPLE_NAMESPACE, tasks=story.tasks))
    for skill in story.served:
        _serve(registry, agents, reviewer, skill)
    simulate_holdout(registry, agents, namespace_id)
    simulate_usage(registry, agents, _served_versions(registry, namespace_id))
    _record_episodes(registry, agents, story.episodes)
    for skill in story.pending:
        _publish(registry, agents, skill)
    create_feed(registry, reviewer, NewFeed(namespace=EXAMPLE_NAMESPACE))
    simulate_failed_job(registry, namespace_id)

    # The worker would run these jobs too, but the console should be complete when it is first
    # opened.
    start_induction(registry, reviewer, NewInduction(namespace=EXAMPLE_NAMESPACE))
    run_induction(registry, namespace_id=namespace_id)
    refresh_utility(registry, namespace_id)
    curation = start_curation(registry, reviewer, NewCuration(namespace=EXAMPLE_NAMESPACE))
    run_curation(registry, namespace_id=namespace_id, run_id=curation.id)


def _new_caller(registry: Registry, admin: Caller, name: str, role: Role) -> Caller:
    """A caller with a new token. The secret is never shown, so nobody can use it later."""
    request = NewToken(name=name, role=role, namespaces=[EXAMPLE_NAMESPACE])
    return authenticate(registry, create_token(registry, admin, request).token)


def _publish(registry: Registry, agents: dict[int, Caller], skill: ExampleSkill) -> Published:
    package = skill.to_package(Limits.from_settings(registry.settings))
    author, model = agents[skill.author], model_of(skill.author)
    return publish(registry, author, EXAMPLE_NAMESPACE, package, author_model=model)


def _serve(
    registry: Registry, agents: dict[int, Caller], reviewer: Caller, skill: ExampleSkill
) -> None:
    published = _publish(registry, agents, skill)
    path = SkillPath(EXAMPLE_NAMESPACE, published.name)
    state = decide_one(registry, reviewer, path, published.version, Verdict(decision="approve"))
    if state.rollout:
        promote(registry, reviewer, path, published.version)
    if skill.trial:
        simulate_trial(registry, agents, path, skill.trial)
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


def _served_versions(registry: Registry, namespace_id: int) -> list[VersionKey]:
    served = select(Skill.namespace_id, Skill.id, Skill.served_version).order_by(Skill.id)
    with registry.db.read() as session:
        rows = session.execute(served.filter_by(namespace_id=namespace_id))
        return [VersionKey(space, skill, number) for space, skill, number in rows if number]


def _record_episodes(
    registry: Registry, agents: dict[int, Caller], kinds: list[EpisodeTemplate]
) -> None:
    numbers = count(1)
    for kind in kinds:
        for item, number in zip(kind.items, numbers, strict=False):
            agent = _AGENTS[number % len(_AGENTS)]
            values = {"item": item, "order": f"W{4100 + 37 * number}"}
            values["email"] = f"customer{number}@example.com"
            gives_up = item == kind.items[-1]
            episode = {"task": kind.task, "steps": kind.steps[:1] if gives_up else kind.steps}
            report = EpisodeReport(
                **_fill(episode, values), success=not gives_up, model=model_of(agent)
            )
            path = EpisodePath(EXAMPLE_NAMESPACE, f"example-run-{number}")
            record_episode(registry, agents[agent], path, report)


def _fill(template: Any, values: dict[str, str]) -> Any:
    if isinstance(template, dict):
        return {key: _fill(value, values) for key, value in template.items()}
    if isinstance(template, list):
        return [_fill(value, values) for value in template]
    return template.format_map(values)
