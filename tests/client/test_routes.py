"""Every route has a method, which works behind a proxy with a path prefix."""

import re
from datetime import UTC, datetime
from urllib.parse import unquote

import pytest

import skillyard
from skillyard import Client, File
from skillyard.models import AuditEvent, Model, Origin, SearchResult, Version
from tests.client.spec_drift import Comparison
from tests.client.support import skill_md, write_tree
from tests.support.server import ADMIN_TOKEN
from tests.support.sso import decide
from tests.support.webhook_receiver import Receiver


@pytest.fixture
def server(sso):
    return sso


@pytest.fixture
def person(sso, provider):
    return provider.sign_in(sso, "ann", "developers")


def call_every_route(gateway, person):
    with Client(gateway.url + "/", ADMIN_TOKEN) as client:
        administer(client)
        log_in_and_out(client, person)
        skill = publish_and_review(client)
        score(client, skill)
        run_episodes(client, skill)
        evaluate(client, skill)
        report(client, skill)
        curate(client, skill)


def test_every_route_is_reached(gateway, admin, person):
    call_every_route(gateway, person)
    called = {f"{seen.method} {unquote(seen.path.partition('?')[0])}" for seen in gateway.seen}
    routes = [
        f"{method.upper()} {path}"
        for path, operations in admin.read("/openapi.json")["paths"].items()
        for method in operations
    ]
    missed = {one for one in routes if not any(re.fullmatch(pattern(one), c) for c in called)}
    # Traces come from an OpenTelemetry exporter.
    assert missed == {"GET /v1/search", "POST /v1/traces"}


def test_the_models_match_the_replies_in_the_spec(gateway, admin, person, monkeypatch):
    spec = admin.read("/openapi.json")
    comparison = Comparison(spec)

    def comparing(method):
        def validate(model, reply):
            if model.__module__.startswith("skillyard.models"):
                for schema in reply_schemas(spec, gateway.seen[-1]):
                    # The client parses a whole reply from bytes, and a page's item from a dict.
                    comparison.compare_reply(model, schema, is_item=isinstance(reply, dict))
            return getattr(super(Model, model), method)(reply)

        return classmethod(validate)

    for method in ("model_validate", "model_validate_json"):
        monkeypatch.setattr(Model, method, comparing(method))
    call_every_route(gateway, person)

    assert not comparison.differences, "\n".join(sorted(comparison.differences))
    # It inherits the field, since the command line prints it as it prints any version.
    assert comparison.never_sent() == {"Published.origin"}
    assert {Version, Origin, SearchResult, AuditEvent} <= comparison.properties.keys()


def reply_schemas(spec, seen):
    path, method = unquote(seen.path.partition("?")[0]), seen.method.lower()
    operation = next(
        operations[method]
        for route, operations in spec["paths"].items()
        if method in operations and re.fullmatch(pattern(route), path)
    )
    return [
        reply["content"]["application/json"]["schema"]
        for status, reply in operation["responses"].items()
        if status.startswith("2") and "content" in reply
    ]


def pattern(route):
    return re.sub(r"\{\w+\}", "[^/]+", re.sub(r"\{(path|principal)\}", ".+", route))


def administer(client):
    assert client.check_alive().status == client.check_ready().status == "ok"
    assert client.get_status().jobs_pending == 0
    assert client.whoami().role == "admin"
    assert client.create_namespace("team").review == "manual"
    assert client.update_namespace("default", trials=True).trials
    assert not client.get_namespace("team").trials
    assert [space.name for space in client.list_namespaces()] == ["default", "team"]
    expiry = datetime(2999, 1, 1, tzinfo=UTC)
    bot = client.create_token("ci/bot #1", "agent", namespaces=["team"], expires_at=expiry)
    assert (bot.namespaces, bot.expires_at) == (["team"], expiry)
    assert bot.token not in repr(bot)
    client.revoke_token(bot.id)
    assert [token.id for token in client.list_tokens() if token.revoked_at] == [bot.id]
    client.revoke_feed(client.create_feed(namespace="team").id)
    assert [feed.active for feed in client.list_feeds()] == [False]
    with Receiver() as receiver:
        webhook = client.create_webhook(receiver.url)
        assert client.test_webhook(webhook.id).error is None
    client.retry_webhook(webhook.id)
    client.delete_webhook(webhook.id)
    assert [*client.list_webhooks(), *client.list_failed_jobs()] == []
    with pytest.raises(skillyard.NotFound, match="job"):
        client.retry_job(1)


def log_in_and_out(client, person):
    login = client.start_login("laptop")
    decide(person, login.code)
    with Client(client.url, client.collect_login(login).token.token) as machine:
        assert next(client.list_people("ann")).logins == [machine.whoami()]
        machine.log_out()
    assert client.disable_person("ann@example.com").disabled_at
    assert not client.enable_person("ann@example.com").disabled_at


def publish_and_review(client):
    script = File("bin/100% #1.sh", b"\xff\0", executable=True)
    first = client.publish(
        name="hello", description="Greet someone.", body="Hi.", namespace="team", files=[script]
    )
    sent = skill_md("Hello!")
    second = client.publish_markdown(sent, name="hello", namespace="team", base_version=1)
    assert [version.ref for version in client.list_pending()] == [first.ref, second.ref]
    assert client.review(first, "approve").served
    assert client.review_many(["team/hello@2"], "approve", comment="Fine.")[0].served
    assert client.get_original("team/hello") == sent.encode()
    assert client.pin(first).pinned
    assert client.get_skill("team/hello").version == 1
    assert client.get_file("team/hello", script.path) == script.content
    assert script in client.download(first)
    client.unpin("team/hello")
    assert [skill.ref for skill in client.list_skills(namespace="team")] == [second.ref]
    assert [hit.ref for hit in client.search("greet someone").results] == [second.ref]
    changes = {file.path: file.change for file in client.diff("team/hello").files}
    assert changes == {"SKILL.md": "modified", script.path: "removed"}
    assert client.publish_archive(client.get_archive(first)).digest == first.digest

    client.add_maintainer(first, "ci/bot #1")
    client.remove_maintainer(first, "admin")
    assert [one.name for one in client.list_maintainers(first)] == ["ci/bot #1"]
    client.publish_markdown(skill_md("twin"), namespace="team")
    client.dismiss_similar("team/twin", "hello")
    assert client.get_skill("team/twin@1").similar == []
    assert client.purge(first, reason="A leak.").status == "purged"
    assert [old.status for old in client.list_versions(first)] == ["approved", "purged"]
    assert next(client.list_audit_events(skill="hello")).action == "version.purge"

    folder = write_tree("tested", {"SKILL.md": skill_md("tested"), "tests/test_it.py": ""})
    assert client.get_test_run(client.run_tests(folder, wait=0).id).state == "queued"
    assert client.preview_paths([folder])[0].name == "tested"
    tested = client.publish_path(folder)
    assert not client.publish_paths([folder])[0].published.created
    assert {skill.follows for skill in client.list_mirrored()} == {None}
    assert client.report_deletions("a.test/b", ["tested"]).retired == []
    assert client.rerun_tests(tested) == client.get_tests(tested)
    return second


def score(client, skill):
    assert client.add_tasks(["Greet Ann", "Greet Bo"], namespace="team").added == 2
    assert client.get_utility(skill).task_count == 2
    assert client.get_utility_report(namespace="team").skills == 1
    assert client.preview_utility([{"name": "a", "description": "Wave."}]).skills == 1
    ids = [task.id for task in client.list_tasks(namespace="team")]
    client.delete_task(ids[0], namespace="team")
    assert client.delete_tasks(ids, namespace="team") == 1


def run_episodes(client, skill):
    step = {"observation": "Cy stands at the door.", "action": "wave"}
    assert client.record_episode("run:1", task="Greet Cy", success=True, steps=[step]).success
    assert client.get_episode("run:1").task == next(client.list_episodes()).task == "Greet Cy"
    assert client.recall(step["observation"], "Greet Cy").results[0].action == "wave"
    client.record_episode("run:2", task="Greet Di")
    client.append_history("run:2", [{"role": "user", "content": "Di is here."}])
    client.append_steps("run:2", [step])
    client.write_scratchpad("run:2", "Waved once.")
    assert len(client.get_working_memory("run:2").trajectory) == 1
    assert "Waved once." in client.get_context("run:2").prompt
    client.create_token("heir", "agent")
    assert client.hand_over_episode("run:2", "heir").owner == "heir"
    client.delete_episode("run:1")

    assert client.estimate_induction(method="mining").requests == 0
    assert client.get_induction(client.induce(wait=0).id).id == next(client.list_inductions()).id
    assert [*client.list_sources(skill), *client.get_calls(skill).called_by] == []


def evaluate(client, skill):
    evals = '{"prompt": "Greet Ed", "assertions": [{"phrase": "hello"}]}'
    folder = write_tree("tried-out", {"SKILL.md": skill_md("tried-out"), "evals/evals.json": evals})
    run = client.start_eval_of_path(folder, mode="command")
    version = client.publish_path(folder)
    assert client.start_eval(version, mode="command").id == run.id
    (step,) = client.get_eval_steps(run.id).steps
    assert client.finish_eval_step(run.id, step, output="Hello, Ed.").graded == 1
    assert client.get_eval_run(run.id).cases[0].attempts[0].score == 1
    summary = '{"run_summary": {"with_skill": {}, "without_skill": {}}}'
    client.upload_eval_results(version, write_tree("results", {"benchmark.json": summary}))
    assert len(client.get_evals(version).runs) == 2
    client.record_episode("run:3", task="Greet Flo", success=False, namespace="team")
    added = client.add_case(skill, "run:3", ["It greets Flo."])
    assert [case.prompt for case in client.list_added_cases(skill)] == ["Greet Flo"]
    client.remove_case(skill, added.id)


def report(client, skill):
    entry = client.report(skill, outcome="success", note="Smile.")
    assert client.review_experience(skill, entry.id, "approve").status == "approved"
    assert [one.id for one in client.list_experiences(skill)] == [entry.id]
    assert client.get_evidence(skill) == client.get_evidence("team/hello")
    assert "hello" not in [each.name for each in client.list_usage(unused=True)]
    assert client.get_transfer().cells[0].observed.reports == 1
    assert client.get_links(skill).maturity.success_rate == 1
    client.hide_lesson(skill, client.get_memory(skill).lessons[0].id)
    client.erase_experience(skill, entry.id)
    assert [*client.list_pending_notes(), *client.list_alerts()] == []
    assert client.get_impact().holdout == 0
    for body in ("Nod.", "Bow."):
        client.search("tried", episode=body, namespace="default")
        tried = client.review(client.publish_markdown(skill_md("tried", body)), "approve")
    assert "waits in a trial" in client.restart_trial(tried).rollout_notice
    with pytest.raises(skillyard.Conflict, match="no alert"):
        client.dismiss_alert(tried)
    assert (tried.served, client.promote(tried).served) == (False, True)


def curate(client, skill):
    assert client.claim_brief(skill).claimed_by == "admin"
    client.release_brief(skill)
    revision = client.revise(client.get_brief(skill), reasons=["Too curt."], body="Hello there.")
    assert revision.status == "pending"
    for run in (client.start_refinement(skill), client.start_curation()):
        assert client.get_curation(run.id).state == "queued"
    assert [*client.list_briefs(), *client.list_proposals()] == []
    with pytest.raises(skillyard.NotFound, match="proposal"):
        client.review_proposal(1, "dismiss")
    with pytest.raises(skillyard.Conflict, match="No trial"):
        client.promote_to(skill, "default")
    assert client.merge("team/twin", into="hello").merged_into == "hello"
    assert client.retire(skill).retired
    assert not client.reinstate(skill).retired
