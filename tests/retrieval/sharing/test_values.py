"""What one run shows to another."""

import json

from app.tasks.corpus.task_vectors import index_examples
from tests.retrieval.recall.support import ORDERS, actions, put, recall, step
from tests.support.server import ok

TASK = "Refund the order of a customer"
ALICE = {
    "id": "alice_wong_4417",
    "email": "alice@wong.example",
    "name": "Alice Wong",
    "address": {"street": "Juniper Lane", "zip": 90417},
    "balances": {"bobby": 1234.5},
    "note": "she has diabetes",
    "file": "/home/awong/scan.pdf",
    "nickname": "王小美",
}
SECRETS = ["alice", "wong", "4417", "juniper", "90417", "bobby", "1234.5", "diabetes", "王小美"]
CHORES = ["Water the plants", "Count refunds", "Rotate logs", "Book a room", "Print labels"]


def call(name, /, **arguments):
    return {"name": name, "arguments": arguments}


def leaked(reply):
    text = json.dumps(reply, ensure_ascii=False).lower()
    return [secret for secret in SECRETS if secret in text]


def store_alice(server, agent):
    prose = "Yes, I am Alice Wong of Juniper Lane. My diabetes is worse."
    steps = [
        step(call("refund", customer=ALICE, to=ALICE["email"], cents=90417), result=ALICE),
        step(call("respond", content="Alice, is this about diabetes?"), result=prose),
        step("mail --to alice@wong.example 'she has diabetes' /home/awong/x", result=prose),
        step(call("bash", command="grep -r wong ~/bobby"), thought=prose),
        step("Alice Wong, your refund is on its way."),
        step("say bobby has diabetes"),
        step(call("GET /users/4417")),
        step(call("pay", **{"alice@wong.example": 1})),
        step("click('7')", f"{ORDERS}\n[7] link 'Alice Wong'"),
        step("wait", prose),
    ]
    put(agent, "first", *steps, task=f"{TASK}, Alice Wong (4417)", success=True)
    index_examples(server.registry, namespace_id=1)


def replies(user):
    put(user, "second", task=TASK)
    path = "/v1/episodes/default/second"
    asked = {"observation": ORDERS, "max_tokens": 20_000}
    return [
        recall(user, limit=50),
        ok(user.post(f"{path}/context", json=asked)),
        ok(user.get(f"{path}/working-memory")),
    ]


def test_no_value_crosses_by_any_route_even_under_the_same_token(server, agent, reader):
    store_alice(server, agent)
    recalled, context, memory = replies(agent)
    assert leaked([recalled, context, memory, recall(reader, limit=50)]) == []
    assert len(recalled["results"]) >= 8
    assert context["examples"] == memory["examples"]
    (example,) = memory["examples"]
    assert example["task"] == f"{TASK}, {{text}} ({{number}})"
    assert example["actions"][:6] == [
        call("refund", customer="{customer}", to="{to}", cents="{cents}"),
        call("respond", content="{content}"),
        "mail --to {email} '{text}' {path}",
        call("bash", command="grep -r {text}"),
        "{text}, {value} refund {value_2} on {text_2}.",
        "say {message}",
    ]


def test_a_namespace_can_share_verbatim_and_stop_again(server, agent):
    store_alice(server, agent)
    server.configure(share_verbatim=True)
    assert [leaked(reply) for reply in replies(agent)] == [SECRETS] * 3
    server.configure(share_verbatim=False)
    assert leaked(replies(agent)) == []


def test_a_value_that_the_asker_holds_is_shown(agent):
    refund = call("refund", order="W-1001", name="Zoë Ng", city="東京")
    put(agent, "a", step(refund), success=True)
    assert actions(agent, goal="Refund W-10011 for Zoë Li or Al Ng") == [
        call("refund", order="{order}", name="{name}", city="{city}")
    ]
    assert actions(agent, goal="请退款到東京: w-1001, for ZOË NG") == [refund]

    earlier = {"action": "look", "result": json.dumps({"name": "Zoë Ng", "city": "東京"})}
    put(agent, "mine", earlier, {"action": "look", "result": ORDERS}, task="Refund W-1001")
    context = ok(agent.post("/v1/episodes/default/mine/context", json={}))
    assert [each["action"] for each in context["recall"]] == [refund]


def test_two_words_that_the_asker_holds_do_not_make_a_name(agent):
    put(agent, "a", step("notify Mei Patel"))
    assert actions(agent, goal="Tell Mei Davis and Noah Patel") == ["notify Mei {value}"]


def test_what_unrelated_tasks_share_is_shown_until_they_are_deleted(agent):
    for number, chore in enumerate(CHORES):
        done = step(
            call("sync", mode="full", options={"user": f"user{'x' * number}"}),
            result=f"Synced {number}7 files. Owner: user{'x' * number}",
        )
        put(agent, str(number), done, task=chore, success=True)
    (found,) = recall(agent)["results"]
    assert found["action"] == call("sync", mode="full", options={"user": "{user}"})
    assert (found["result"], found["runs"]) == ("Synced {number} files. {text}", 5)

    ok(agent.delete("/v1/episodes/default/0"))
    for id in "12":
        put(agent, id, step("wait", "Elsewhere"), task="Wait")
    assert actions(agent) == [call("sync", mode="{mode}", options="{options}")]


def test_an_identifier_takes_five_unrelated_tasks(agent):
    for number, chore in enumerate(CHORES, 1):
        put(agent, str(number), step(call("connect", port=8443)), task=chore)
        assert actions(agent) == [call("connect", port=8443 if number == 5 else "{port}")]


def test_related_tasks_do_not_make_a_value_common(agent):
    for task, result, street in [
        ("{}", None, "Juniper Lane"),
        ("Help the customer", None, "{street}"),
        ("{} for Alice", None, "{street}"),
        ("{} on juniper lane", None, "{street}"),
        ("{} as wong_4417", None, "{street}"),
        ("{}", {"customer": "C-4417"}, "{street}"),
    ]:
        for number, chore in enumerate(CHORES[:3]):
            ship = step(call("ship", street="Juniper Lane"), result=result)
            put(agent, str(number), ship, task=task.format(chore))
        assert actions(agent) == [call("ship", street=street)], task


def test_a_point_of_the_compass_relates_no_tasks_but_a_surname_does(agent):
    for place, tool in [("to the West", "spade"), ("for Ann West", "{tool}")]:
        for number, chore in enumerate(CHORES[:3]):
            put(agent, str(number), step(call("take", tool="spade")), task=f"{chore} {place}")
        assert actions(agent) == [call("take", tool=tool)]


def test_a_name_that_recurs_by_chance_is_not_common(agent):
    for number in range(16):
        name = "Mei" if number > 12 else "N" * (number + 2)
        put(agent, str(number), step(call("greet", name=name)), task=f"Chore {'z' * (number + 1)}")
    assert actions(agent) == [call("greet", name="{name}")]


def test_a_chat_turn_does_not_cross_however_common(agent):
    question = "Could you please tell me your email address, so that I can look you up?"
    for number, chore in enumerate(CHORES):
        asked = step(call("respond", content=question), result="I would rather not say.")
        put(agent, str(number), asked, task=chore)
    (found,) = recall(agent)["results"]
    assert (found["action"], found["result"]) == (call("respond", content="{content}"), None)


def test_one_failed_run_is_no_warning_against_the_procedure(agent):
    for order, success in (("W1", True), ("W2", True), ("W3", False)):
        put(agent, order, step(call("refund", order=order)), success=success)
    reply = recall(agent)
    assert [(each["succeeded"], each["failed"]) for each in reply["results"]] == [(2, 1)]
    assert reply["warnings"] == []


def test_huge_and_deep_actions_are_withheld_too(agent):
    deep = "alice"
    for _ in range(12):
        deep = [deep]
    loading = step(call("load", data=deep), result="[" * 980 + '"alice"' + "]" * 980)
    put(agent, "a", loading, step("echo " + "' alice " * 20_000, result='["\\ud800"]'))
    reply = recall(agent)
    assert (len(reply["results"]), leaked(reply)) == (2, [])


def test_a_verb_keeps_its_particle(agent):
    put(agent, "a", step("pick up blue jay"))
    assert actions(agent) == ["pick up {text}"]
    assert actions(agent, goal="Find a blue jay") == ["pick up blue jay"]
