from tests.support.evals import HELPFUL, answer, publish_ports, take_steps
from tests.support.server import ok, version_url
from tests.web.console.support import shown, sign_in, submit

PAGE = "/console/skills/default/ports/versions/1"


def test_a_versions_page_shows_each_arms_output_to_those_who_may_see_it(server, agent, admin):
    version = admin.decide(publish_ports(agent, HELPFUL))
    run = ok(agent.post(f"{version_url(version)}/evals", json={"mode": "chat", "repeats": 1}))
    take_steps(agent, run, lambda text: f"<img src=x> {answer(text)}")
    ok(agent.put("/v1/episodes/default/bad", json={"task": "Find xtask", "success": False}))
    reviewer = sign_in(server)
    assert "Make an eval case" in shown(reviewer.get("/console/episodes/default?id=bad"))
    case = {"episode": "bad", "skill": "ports", "checks": "Finds it\r\n\r\nSays so"}
    assert submit(reviewer, "/episodes/default/case", **case).status_code == 303

    page = reviewer.get(PAGE)
    assert "<img src=x>" not in page.text
    for part in ("+100 points", "The author's", "It is port 7101.", "I do not know.", "xtask"):
        assert part in shown(page)
    for_reader = shown(sign_in(server, server.user("reader").token).get(PAGE))
    assert "+100 points" in for_reader
    assert not any(part in for_reader for part in ("It is port", "xtask"))
