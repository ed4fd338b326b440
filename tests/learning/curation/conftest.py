import pytest

from tests.support.server import ok, skill_url, wait_until


@pytest.fixture
def server(start_server):
    return start_server(with_worker=True)


@pytest.fixture
def agents(server):
    return [server.user("agent", f"agent-{n}") for n in range(3)]


def report(agent, skill, outcome="failure", **fields):
    return ok(agent.post(f"{skill_url(skill)}/experiences", json={"outcome": outcome, **fields}))


def finished(user, response):
    """The run that this request started, once a worker has done it."""
    url = f"/v1/curations/{ok(response)['id']}"
    wait_until(lambda: user.read(url)["state"] != "queued")
    return user.read(url)


def curate(reviewer):
    return finished(reviewer, reviewer.post("/v1/curations", json={}))


def refine(user, skill, method):
    return finished(user, user.post(f"{skill_url(skill)}/refinements", json={"method": method}))


def merge(server, reviewer, skill, into):
    """The newest pending version, once the merge's job is done."""
    ok(reviewer.post(f"{skill_url(skill)}/merge", json={"into": into["name"]}))
    server.settle()
    return reviewer.items("/v1/reviews")[-1]
