import random
from itertools import count, cycle

import pytest

from app.evidence.trials import draws
from app.evidence.trials.deadlines import sweep_trials
from app.evidence.trials.judging import judge_trial
from tests.support.server import ok

TASK = "deploy the web service to production"


class Fleet:
    """Agents that take turns to run episodes against a namespace with trials on."""

    def __init__(self, server):
        self.server = server
        self.agents = [server.user("agent", f"agent-{n}") for n in range(3)]
        self._ids = count()

    def publish(self, body="Run make ship.", name="deploy", **fields):
        return self.server.admin.serve(name, f"{TASK.capitalize()}.", body, **fields)

    def propose(self, body):
        """A candidate, for which the skill needs recent traffic."""
        self.server.start_traffic("deploy")
        return self.publish(body)

    def version_for(self, agent, episode, **fields):
        results = agent.search(TASK, episode=episode, **fields)
        return results[0]["version"] if results else None

    def run(self, episodes, outcome, agents=None, model=None, **search):
        """`outcome(version)` gives an episode's success, its whole report, or None for silence."""
        drawn = []
        for _, agent in zip(range(episodes), cycle(agents or self.agents), strict=False):
            episode = f"run-{next(self._ids)}"
            drawn.append(self.version_for(agent, episode, **search))
            if (success := outcome(drawn[-1])) is not None:
                given = success if isinstance(success, dict) else {"success": success}
                report = {"task": TASK, "model": model} | given
                ok(agent.put(f"/v1/episodes/default/{episode}", json=report))
        self.judge()
        return drawn

    def judge(self):
        for namespace_id, trial_id in self.server.sql("SELECT namespace_id, id FROM trials"):
            judge_trial(self.server.registry, namespace_id=namespace_id, trial_id=trial_id)

    def evidence(self, version=None):
        place = f"/versions/{version}" if version else ""
        return self.agents[0].read(f"/v1/skills/default/deploy{place}/evidence")

    def act(self, version, action):
        return self.server.admin.post(f"/v1/skills/default/deploy/versions/{version}/{action}")

    def age(self, days):
        """Moves the trials' starts and their draws back."""
        back = f"- interval '{days} days'"
        self.server.sql(f"UPDATE trials SET started_at = started_at {back}")
        self.server.sql(f"UPDATE draws SET drawn_at = drawn_at {back}")

    def sweep(self):
        sweep_trials(self.server.registry)
        self.judge()

    def served(self):
        response = self.agents[0].get("/v1/skills/default/deploy")
        return response.json()["version"] if response.is_success else None


@pytest.fixture
def fleet(server, monkeypatch):
    monkeypatch.setattr(draws, "_chance", random.Random(7))
    server.configure(trials=True)
    return Fleet(server)
