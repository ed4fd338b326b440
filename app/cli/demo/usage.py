"""A month of made-up episodes that send only counts, as a coding agent's hooks do."""

import random
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime, timedelta

from app.access import Caller
from app.cli.demo.simulation import model_of
from app.episodes.facts import Facts, store_facts
from app.episodes.ownership import claim
from app.episodes.skills import Contact, add_skills
from app.infra.db.tables import Episode, VersionKey
from app.infra.registry import Registry

_DAYS = 30
_SATURDAY = 5
# The last few skills are only offered, or not even that, so that the console has unused ones.
_NEVER_USED, _NEVER_OFFERED = 3, 2


def simulate_usage(
    registry: Registry, agents: Mapping[int, Caller], skills: Sequence[VersionKey]
) -> None:
    chance, now = random.Random("usage"), datetime.now(UTC)
    offered = skills[:-_NEVER_OFFERED]
    popularity = [1 / rank for rank in range(1, len(offered) + 1)]
    with registry.db.transaction() as session:
        for day in range(_DAYS):
            start = now - timedelta(days=_DAYS - 1 - day)
            count = 1 if start.weekday() >= _SATURDAY else chance.randint(3, 5) + day // 5
            for number in range(count):
                agent, key = chance.choice(list(agents)), f"example-session-{day}-{number}"
                (skill,), caller = chance.choices(offered, popularity), agents[agent]
                run: list[Episode] = []
                episode = claim(session, caller, run, skill.namespace_id, key)
                store_facts(episode, _facts(chance, start - timedelta(minutes=count - number)))
                episode.model, episode.expects_outcome = model_of(agent), False
                is_used = skill in skills[:-_NEVER_USED] and chance.random() < 0.65
                contacts: list[Contact] = ["offered", "used"] if is_used else ["offered"]
                add_skills(session, caller, run, key, [skill], contacts, episode.started_at)


def _facts(chance: random.Random, started_at: datetime) -> Facts:
    calls = chance.randint(4, 60)
    return Facts.model_validate(
        {
            "agent": "example-agent",
            "project": "example.com/shop/support",
            "started_at": started_at,
            "tokens": {"input": 310 * calls, "output": 190 * calls, "cache_read": 9400 * calls},
            "cost_usd": round(0.007 * calls, 3),
            "duration_seconds": 11 * calls,
            "tool_calls": calls,
            "signs": {"tests": chance.choice(["passed", "passed", "failed"]), "committed": True},
        }
    )
