import numpy as np
import pytest

from app.evidence.evals.routing import route_version
from app.infra.db.tables import VersionKey
from app.retrieval.search.as_if_served import AsIfServed
from app.skills.reanalysis import read_stored_evals
from app.skills.search_index.features import SkillText, analyse_words
from app.skills.search_index.prompts import without_prompt
from tests.support.evals import evals_file
from tests.support.server import Server, codes, ok, version_url

PROMPT = "Rotate the nginx access logs every night and compress the old ones"
ODD = "quokka_wombat"
GREEDY = "rotate-nginx-logs", f"{PROMPT}.", "Rotate nginx access logs every night with cron."


def publish_logs(user):
    cases = [
        {"prompt": PROMPT},
        {"prompt": ODD},
        {"prompt": "Bake a sourdough loaf", "should_trigger": False},
        {"prompt": "Rotate log files with logrotate on Windows", "should_trigger": False},
    ]
    text = "Rotate and compress log files with logrotate.", "Write a logrotate rule."
    return user.publish("rotate-logs", *text, files=[evals_file(cases)])


def work(server):
    with Server(server.registry, with_worker=True):
        server.settle()


def routing(user, version):
    return user.read(f"{version_url(version)}/evals")["routing"]


def test_routing_under_auto(server, agent, admin):
    server.configure(review="auto")
    logs = publish_logs(agent)
    unrelated = agent.publish("trim-video", "Trim a video.", "Use ffmpeg.")
    greedy = agent.publish(*GREEDY)
    body = "Read nginx access logs. Compress old ones every night if you rotate them."
    near = agent.publish("count-visitors", "Count a site's visitors by country.", body)
    assert [each["status"] for each in (logs, unrelated)] == ["approved"] * 2
    assert [codes(each["holds"]) for each in (greedy, near)] == [["routing_pending"]] * 2
    assert routing(agent, logs)["state"] == "queued"
    work(server)

    own = routing(agent, logs)
    assert [own[key] for key in ("cases", "found", "negatives", "stayed_away")] == [2, 1, 2, 1]
    assert own["searches"] == 4
    # Real searches gain from the prompt, though its own case is not found through it.
    assert agent.search(ODD)[0]["name"] == "rotate-logs"
    assert agent.search("sourdough") == []

    assert agent.read(version_url(near))["status"] == "approved"
    assert codes(agent.read(version_url(greedy))["holds"]) == ["takes_prompts"]
    assert routing(agent, greedy)["takes_from"] == ["rotate-logs"]
    assert agent.search(PROMPT)[0]["name"] == "rotate-logs"
    admin.decide(greedy)
    assert agent.search(PROMPT)[0]["name"] == "rotate-nginx-logs"

    # A reviewer has accepted that, so the next version takes nothing new.
    second = agent.publish(*GREEDY[:2], GREEDY[2] + " Compress the old logs.")
    assert codes(second["holds"]) == ["routing_pending"]
    work(server)
    assert agent.read(version_url(second))["status"] == "approved"
    # A revision that gains none of the prompt's words does not even wait.
    notes = [{"path": "notes.md", "content": "Check twice."}]
    third = agent.publish(*GREEDY[:2], GREEDY[2] + " Compress the old logs.", files=notes)
    assert third["status"] == "approved"

    ok(admin.post(f"{version_url(logs)}/purge", json={}))
    assert server.tables_holding("quokka") == []
    assert routing(agent, greedy)["taken"] == []


def test_a_prompt_is_guarded_while_its_own_version_awaits_routing(server, agent):
    server.configure(review="auto")
    backups = [evals_file([{"prompt": "Compress backup files with tar"}])]
    agent.publish("backups", "Compress backup files with tar.", "Use tar.", files=backups)
    server.sql("UPDATE eval_prompts SET own_match = 0")  # Any shared word now makes a rival.
    logs, greedy = publish_logs(agent), agent.publish(*GREEDY)
    assert [codes(each["holds"]) for each in (logs, greedy)] == [["routing_pending"]] * 2
    ((*key,),) = server.sql(
        "SELECT namespace_id, id, 1 FROM skills WHERE name = 'rotate-nginx-logs'"
    )
    route_version(server.registry, VersionKey(*key), AsIfServed)
    assert routing(agent, greedy)["takes_from"] == ["rotate-logs"]
    work(server)
    assert agent.search(PROMPT)[0]["name"] == "rotate-logs"


def test_a_pending_version_is_routed_in_an_empty_namespace_and_after_an_upgrade(server, agent):
    logs = publish_logs(agent)
    server.sql("DELETE FROM eval_prompts")
    server.sql("DELETE FROM routings")
    read_stored_evals(server.registry)
    work(server)
    assert routing(agent, logs)["found"] == 1
    assert codes(agent.read(version_url(logs))["holds"]) == ["manual_review"]


def test_a_broken_file_is_a_warning(agent):
    published = agent.publish(files=[{"path": "evals/evals.json", "content": "{"}])
    (warning,) = [each for each in published["warnings"] if each["code"] == "evals_unreadable"]
    assert "evals/evals.json was not read: it is not valid JSON at line 1" in warning["message"]


def test_taking_a_prompt_out_gives_the_weights_without_it():
    text = "rotate-logs", None, "Rotate log files.", "Compress logs. " * 99, "nginx"
    both, one = (analyse_words(SkillText(*text, prompts)) for prompts in ([ODD, PROMPT], [ODD]))
    terms, weights = without_prompt(both.terms, both.weights, PROMPT)
    assert np.array_equal(terms, one.terms)
    assert weights == pytest.approx(one.weights, abs=1e-5)
