"""Simulated agents at work, so that every page of the console has something to show."""

from dataclasses import replace

from sqlalchemy import select

from app.access import Caller, find_namespace
from app.access.credentials import authenticate, new_secret
from app.access.namespaces import NewNamespace, create_namespace
from app.access.operator import act_as
from app.access.tokens import NewToken, create_token
from app.cli.demo.episodes import record_coding_sessions, record_runs, record_trace
from app.cli.demo.examples import EXAMPLE_AUTHOR
from app.cli.demo.simulation import (
    HOLDOUT_SHARE,
    simulate_failed_job,
    simulate_holdout,
    simulate_silent_run,
)
from app.cli.demo.skills import serve, submit
from app.cli.demo.story import read_story
from app.cli.demo.usage import simulate_usage
from app.errors import Conflict
from app.evidence.evals.routing import route_version
from app.evidence.utility.jobs import refresh_utility
from app.infra.db.tables import Role, Routing, Skill, VersionKey
from app.infra.registry import Registry
from app.learning.curation.jobs import run_curation
from app.learning.curation.manage import NewCuration, start_curation
from app.learning.induction.jobs import run_induction
from app.learning.induction.manage import NewInduction, start_induction
from app.retrieval.search.as_if_served import AsIfServed
from app.skills.feeds.manage import NewFeed, create_feed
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
        serve(registry, agents, reviewer, skill)
    simulate_holdout(registry, agents, namespace_id)
    simulate_usage(registry, agents, _served_versions(registry, namespace_id))
    for skill in story.withdrawn:
        serve(registry, agents, reviewer, skill)
    record_runs(registry, agents, story.episodes)
    record_coding_sessions(registry, agents, story.coding_sessions)
    record_trace(registry, agents[2])
    simulate_silent_run(registry, agents[3], namespace_id)
    for skill in story.pending:
        submit(registry, agents, reviewer, skill)
    create_feed(registry, reviewer, NewFeed(namespace=EXAMPLE_NAMESPACE, label="Support laptops"))
    simulate_failed_job(registry, namespace_id)

    # The worker would run these jobs too, but the console should be complete when it is first
    # opened.
    _route_versions(registry, namespace_id)
    start_induction(registry, reviewer, NewInduction(namespace=EXAMPLE_NAMESPACE))
    run_induction(registry, namespace_id=namespace_id)
    refresh_utility(registry, namespace_id)
    curation = start_curation(registry, reviewer, NewCuration(namespace=EXAMPLE_NAMESPACE))
    run_curation(registry, namespace_id=namespace_id, run_id=curation.id)


def _new_caller(registry: Registry, admin: Caller, name: str, role: Role) -> Caller:
    """A caller with a new token. The secret is never shown, so nobody can use it later."""
    request = NewToken(name=name, role=role, namespaces=[EXAMPLE_NAMESPACE])
    return authenticate(registry, create_token(registry, admin, request).token)


def _served_versions(registry: Registry, namespace_id: int) -> list[VersionKey]:
    served = select(Skill.namespace_id, Skill.id, Skill.served_version).order_by(Skill.id)
    with registry.db.read() as session:
        rows = session.execute(served.filter_by(namespace_id=namespace_id))
        return [VersionKey(space, skill, number) for space, skill, number in rows if number]


def _route_versions(registry: Registry, namespace_id: int) -> None:
    waiting = select(Routing.namespace_id, Routing.skill_id, Routing.number)
    with registry.db.read() as session:
        keys = session.execute(waiting.filter_by(namespace_id=namespace_id)).all()
    for key in keys:
        route_version(registry, VersionKey(*key), AsIfServed)
