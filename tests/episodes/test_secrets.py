"""Secrets through HTTP: across the requests of a run, and in what an earlier release stored."""

import json
from contextlib import closing

import pytest

from app.cli.maintenance.restore import restore_backup
from app.cli.maintenance.verify import verify
from app.infra import jobs
from app.infra.db.database import Database
from app.infra.job_types import RedactStored
from app.skill_format.redaction import redactor
from app.worker import redact_stored
from benchmarks.skill_format.redaction.shapes import (
    MIXED,
    ORDINARY,
    PUNCTUATED,
    SECRETS,
    WORD,
    shows,
)
from tests.compatibility.releases import RELEASED
from tests.support.server import ok, skill_url

RUN = "/v1/episodes/default/run"


def call(**arguments):
    return {"action": {"name": "act", "arguments": arguments}}


def stream(agent, *steps, **fields):
    ok(agent.post(f"{RUN}/steps", json={"steps": steps, **fields}))


def test_no_shape_of_secret_is_stored(agent):
    # Apart, since a secret that one shape gives away would leave the others too.
    for number, (text, secret) in enumerate(SECRETS[::5]):
        url = f"{RUN}-{number}"
        ok(agent.put(url, json={"task": "Look", "steps": [{"action": "cat", "result": text}]}))
        assert not shows(secret, agent.read(url)["steps"][0]["result"]), text


def test_arguments_are_redacted_by_their_names(agent):
    steps = [
        call(**{"pass": "first" + WORD}),
        call(credentials={"user": "ana", "secret": "second" + WORD}),
        call(auth=["ana", "third" + WORD]),
        call(auth="ana:fourth" + WORD),
        call(env=[{"name": "DB_PASSWORD", "value": "fifth" + WORD}]),
    ]
    ok(agent.put(RUN, json={"task": "Log in", "steps": steps}))
    stored = agent.read(RUN)["steps"]
    assert WORD not in json.dumps(stored)
    assert stored[1]["action"]["arguments"]["credentials"]["user"] == "ana"


def test_ordinary_text_is_stored_as_it_came(agent):
    task = "Translate Password in PasswordField under /home/ana/app1"
    steps = [
        call(pwd="/home/ana/app1", messages={"password": "Password", "auth": {"in": "Sign in"}}),
        *({"action": "cat", "result": text} for text in ORDINARY),
    ]
    ok(agent.put(RUN, json={"task": task, "steps": steps}))
    stored = agent.read(RUN)
    assert (stored["task"], stored["steps"][0]["action"]) == (task, steps[0]["action"])
    assert [step["result"] for step in stored["steps"][1:]] == ORDINARY


def test_a_secret_stays_out_of_later_requests(server, admin, agent):
    skill = skill_url(admin.serve())
    ok(agent.put(RUN, json={"task": "Log in"}))
    stream(agent, call(password=MIXED))
    echo = f"Tried {MIXED} twice"
    for _ in range(2):
        stream(agent, {"action": "look", "result": echo}, start=1)
    ok(agent.post(f"{RUN}/history", json={"messages": [{"role": "user", "content": echo}]}))
    ok(agent.put(f"{RUN}/scratchpad", json={"text": echo}))
    report = {"outcome": "success", "note": echo, "episode": "run"}
    ok(agent.post(f"{skill}/experiences", json=report))
    assert agent.read(RUN)["steps"][1]["result"] == "Tried [REDACTED] twice"
    assert server.tables_holding(MIXED) == []
    ok(agent.put(RUN, json={"success": True, "steps": [{"action": echo}]}))
    assert server.tables_holding(MIXED) == []


@pytest.mark.parametrize("length", [1, 201])
def test_a_secret_leaves_what_was_stored_before_it_was_known(start_server, length):
    server = start_server(with_worker=True)
    agent, skill = server.user("agent"), skill_url(server.admin.serve())
    echo = f"Get in with {MIXED}"
    ok(agent.put(RUN, json={"task": echo}))
    stream(agent, *[{"action": "look", "thought": echo}] * length)
    ok(agent.put(f"{RUN}/scratchpad", json={"text": echo}))
    report = {"outcome": "success", "note": echo, "task": echo, "episode": "run"}
    ok(agent.post(f"{skill}/experiences", json=report))
    assert "lessons" in server.tables_holding(MIXED)
    stream(agent, call(password=MIXED))
    server.settle()
    assert agent.read(RUN)["task"] == "Get in with [REDACTED]"
    assert server.tables_holding(MIXED) == []
    assert [check for check in verify(server.registry.db) if check.faults] == []


def test_the_job_redacts_all_that_weaker_rules_let_in(start_server, monkeypatch):
    server = start_server(with_worker=True)
    agent, skill = server.user("agent"), skill_url(server.admin.serve())
    leak = f"with password {PUNCTUATED}"
    with monkeypatch.context() as weaker:
        weaker.setattr(redactor, "_RULES", ())
        for number in range(3):
            url, task = f"{RUN}-{number}", f"Export report {number} {leak}"
            ok(agent.put(url, json={"task": task, "model": leak}))
            ok(agent.post(f"{url}/history", json={"messages": [{"role": "user", "content": leak}]}))
            ok(agent.put(f"{url}/scratchpad", json={"text": leak}))
            steps = [{"action": "open", "result": PUNCTUATED}, {"action": f"say {PUNCTUATED}"}]
            ok(agent.put(url, json={"steps": steps, "success": True}))
            report = {"outcome": "success", "task": task, "note": f"Log in {leak}"}
            named = {"episode": f"run-{number}"} if number else {"task": f"Other {leak}"}
            ok(agent.post(f"{skill}/experiences", json=report | named))
            ok(agent.post("/v1/tasks", json={"tasks": [f"Posted {number} {leak}"]}))
    server.settle()
    counted = "tasks", "link_votes", "task_vectors", "lessons", "report_tallies", "recall_entries"
    counts = "SELECT " + ", ".join(f"(SELECT count(*) FROM {table})" for table in counted)
    before = server.sql(counts)
    assert len(server.tables_holding(PUNCTUATED)) >= 8

    monkeypatch.setattr(redact_stored, "BATCH", 2)
    for _ in range(2):
        with server.registry.db.transaction() as session:
            jobs.enqueue(session, RedactStored())
        server.settle()
        assert server.tables_holding(PUNCTUATED) == []
        assert server.sql(counts) == before
    assert agent.read(f"{RUN}-2")["task"] == "Export report 2 with password [REDACTED]"
    assert [check for check in verify(server.registry.db) if check.faults] == []


def test_restoring_an_old_backup_queues_the_job(create_database):
    with create_database() as (_, url), closing(Database(url)) as db:
        with (RELEASED / "0014.zip").open("rb") as backup:
            restore_backup(db, backup)
        with db.driver() as connection:
            queued = "SELECT args FROM procrastinate_jobs WHERE task_name = 'redact_stored'"
            assert connection.execute(queued).fetchall() == [({},)]


@pytest.mark.parametrize("named_first", [True, False])
def test_a_secret_leaves_the_other_parts_of_a_long_episode(server, agent, named_first):
    steps = [call(password=MIXED), {"action": "look", "result": f"Tried {MIXED} twice"}]
    for start, step in enumerate(steps if named_first else steps[::-1]):
        ok(agent.put(RUN, json={"task": "Log in", "steps": [step], "start": start}))
    assert server.tables_holding(MIXED) == []


def test_the_job_redacts_a_models_notes_that_wait_for_induction(server, agent):
    ok(agent.put(RUN, json={"task": "Log in"}))
    server.sql(
        "INSERT INTO model_readings"
        " (namespace_id, episode_id, method, stretch, induction_id, model, failures, notes)"
        " SELECT namespace_id, id, 'code', 'a', 1, 'm', 0, %s FROM episodes",
        json.dumps([{"code": f"login(password='{MIXED}')"}]),
    )
    redact_stored.redact_stored(server.registry)
    assert server.sql("SELECT notes FROM model_readings") == [
        ([{"code": "login(password='[REDACTED]')"}],)
    ]


def test_a_plain_word_before_a_semicolon_is_a_password_unless_it_is_code():
    for line in (
        "password = {};",
        "  db_pass = {}; # prod",
        "passwd: {};",
        "$pwd = {};",
        "Password={};",
    ):
        assert redactor.redact_text(line.format("swordfish")) == line.format("[REDACTED]")
    for line in (
        "String password = candidate;",
        "this.password = candidate;",
        "user.password = candidate;",
        "user->password = candidate;",
        "password = newPassword;",
        "password = null;",
        "token = lexeme;",
    ):
        assert redactor.redact_text(line) == line
