import json
import random

from tokenizers import Tokenizer

from app.evidence.trials import draws
from app.infra.providers.embedders.files import find_files
from app.tasks.corpus.task_vectors import index_examples
from tests.support.server import ok, problem

RUN = "/v1/episodes/default/run"
TASK = "Put the milk away in the fridge"
KITCHEN = "You are in the kitchen. You see a closed fridge. There is a stove. Milk is on the table."


def publish_skills(admin):
    admin.serve("open-it", "Unlatch a door.", kind="workflow", steps=[{"action": "open {thing}"}])
    steps = [
        {"skill": "open-it", "version": 1, "arguments": {"thing": "fridge"}},
        {"action": "put {food} in fridge"},
    ]
    admin.serve("chill", "Put food such as milk away in the fridge.", kind="workflow", steps=steps)
    rule = "Opening the fridge should be necessary to put milk away in the fridge."
    admin.serve("open-first", rule, rule, kind="rule")


def test_one_call_gives_every_kind_of_memory_within_the_budget(server, admin, agent, embedders):
    def context(**request):
        return ok(agent.post(f"{RUN}/context", json={"observation": KITCHEN} | request))

    publish_skills(admin)
    for name, action, success in (("good", "open fridge", True), ("bad", "light stove", False)):
        ok(admin.put(f"/v1/episodes/default/{name}", json={"task": TASK}))
        taken = [{"observation": KITCHEN, "action": action, "result": "Done."}]
        ok(admin.post(f"/v1/episodes/default/{name}/steps", json={"steps": taken}))
        ok(admin.put(f"/v1/episodes/default/{name}", json={"success": success}))
    index_examples(server.registry, namespace_id=1)
    ok(agent.put(RUN, json={"task": TASK}))
    said = [{"role": "user", "content": f"Remark {n}: mind the milk."} for n in range(40)]
    ok(agent.post(f"{RUN}/history", json={"messages": said}))
    ok(agent.put(f"{RUN}/scratchpad", json={"text": "The milk is warm."}))
    ok(agent.post(f"{RUN}/steps", json={"steps": [{"action": "go north", "result": KITCHEN}]}))

    whole = context(max_tokens=5000)
    assert [step["action"] for step in whole["workflows"][0]["steps"]] == [
        "open fridge",
        "put {food} in fridge",
    ]
    assert [rule["name"] for rule in whole["rules"]] == ["open-first"]
    assert whole["examples"][0]["actions"] == [whole["recall"][0]["action"]] == ["open fridge"]
    assert [item["action"] for item in whole["avoid"]] == ["light stove"]
    assert (whole["history"], whole["scratchpad"]) == (said, "The milk is warm.")
    for line in (TASK, "2. put {food}", "Step 1: go north", "Avoid: light stove", "is warm"):
        assert line in whole["prompt"]
    assert ok(agent.post(f"{RUN}/context"))["recall"] == whole["recall"]
    assert context(observation="HTTP 502 from the upstream proxy")["recall"] == []
    only = context(parts=["rules"])
    assert [part for part, spent in only["budget"].items() if spent["tokens"]] == ["rules"]

    tokenizer = Tokenizer.from_file(find_files(embedders.configured).tokenizer).compile()
    for budget in (120, 300, 700):
        tight = context(max_tokens=budget)
        tokens = len(tokenizer.encode(tight["prompt"], padding=None, truncation=None))
        assert budget / 2 < tokens <= budget
    assert tight["history"] == said[tight["budget"]["history"]["left_out"] :] != said
    assert tight["workflows"] and tight["recall"] and tight["history"]
    assert context(max_tokens=5)["prompt"] == ""
    problem(admin.post(f"{RUN}/context"), 403, "episode_not_yours")
    huge = {"observation": "x" * (server.registry.settings.max_observation_bytes + 1)}
    problem(agent.post(f"{RUN}/context", json=huge), 413, "observation_too_large")


def test_an_episode_gets_the_same_draws_as_in_a_search(server, admin, agent, monkeypatch):
    monkeypatch.setattr(draws, "_chance", random.Random(3))
    publish_skills(admin)
    server.configure(trials=True)
    seen = set()
    for number in range(10):
        episode, url = f"run-{number}", f"/v1/episodes/default/run-{number}"
        ok(agent.put(url, json={"task": TASK}))
        context = ok(agent.post(f"{url}/context"))
        given = {skill["name"] for skill in context["workflows"] + context["rules"]}
        assert given == {result["name"] for result in agent.search(TASK, episode=episode)}
        assert ("default/chill" in context["prompt"]) == ("chill" in given)
        if "chill" in given:
            callee = agent.get("/v1/skills/default/open-it", params={"episode": episode})
            assert ("open fridge" in context["prompt"]) == callee.is_success
        seen.add("chill" in given)
    assert seen == {True, False}


def test_the_budget_follows_what_varies_in_the_namespace(server, admin):
    page = "\n".join(f"link '{name}'" for name in ("Home", "Sales", "Stock", "Users", "Reports"))
    runs = {
        "workflows": lambda n: [{"action": {"name": "refund", "arguments": {"order": f"W{n}"}}}],
        "recall": lambda n: [{"observation": page, "action": "click Sales"}],
        "rules": lambda n: [{"action": "unlock gate"}, {"action": "enter gate"}],
    }
    for kind, steps_of in runs.items():
        server.namespace(kind)
        live = f"/v1/episodes/{kind}/live"
        ok(admin.put(live, json={"task": "Refund order W9"}))
        assert ok(admin.post(f"{live}/context"))["memory_fit"]["suits"] is None
        for n in range(5):
            report = {"task": f"Refund order W{n}", "success": True, "steps": steps_of(n)}
            ok(admin.put(f"/v1/episodes/{kind}/{n}", json=report))
        context = ok(admin.post(f"{live}/context"))
        fit = admin.read("/v1/utility", namespace=kind)["memory_fit"]
        assert fit == context["memory_fit"]
        assert fit["suits"] == max(runs, key=lambda part: context["budget"][part]["share"]) == kind
        assert "In 5 episodes" in fit["reason"]


def test_steps_are_given_at_more_length_as_the_budget_grows(agent):
    def context(max_tokens):
        return ok(agent.post(f"{RUN}/context", json={"max_tokens": max_tokens}))

    result = json.dumps({"pad": "word " * 150, "order_id": "W999"})
    step = {"action": "x " * 300 + "ACTED", "thought": "y " * 300 + "MUSED", "result": result}
    padded = {"action": "look", "result": "Top" + " " * 600 + "bottom"}
    ok(agent.put(RUN, json={"task": TASK, "steps": [padded, step, step]}))
    for max_tokens, whole in ((2000, 0), (4000, 1), (1_000_000, 2)):
        given = context(max_tokens)
        assert given["prompt"].count(result) == given["prompt"].count("MUSED") == whole
        assert [taken["result"] for taken in given["trajectory"]].count(result) == whole
    assert given["prompt"].count("ACTED") == 2
    assert "look => Top...\n" in context(2000)["prompt"]


def test_a_long_message_keeps_its_start_and_its_end(agent):
    said = [
        {"role": "user", "content": "Logs:\n" + "- log line\n" * 2500 + "Which host failed?"},
        {"role": "assistant", "content": "Let me look."},
    ]
    ok(agent.put(RUN, json={"task": TASK}))
    ok(agent.post(f"{RUN}/history", json={"messages": said}))
    context = ok(agent.post(f"{RUN}/context", json={"parts": ["history"]}))
    items = [line for line in context["prompt"].splitlines() if line.startswith("- ")]
    assert items == ["- user: Logs:", "- assistant: Let me look."]
    assert "[…]" in context["prompt"] and "Which host failed?" in context["prompt"]
    assert 1950 < context["tokens"] <= 2000
    assert context["history"] == said
