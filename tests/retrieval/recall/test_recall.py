import json

from sqlalchemy import select

from app.cli.maintenance.rebuild_recall import index_episode_again, list_episodes_with_steps
from app.episodes.deletion import expire_episodes
from app.episodes.steps import Step
from app.episodes.storage import store_steps
from app.infra.db.tables import Episode
from tests.retrieval.recall.support import GOAL, KITCHEN, ORDERS, actions, click, put, recall, step
from tests.support.server import ok, problem


def test_an_action_comes_with_what_followed_and_how_its_runs_ended(agent, reader):
    for id, success in (("a", True), ("b", True), ("c", False)):
        put(agent, id, step(click("Export"), result="A file downloads."), success=success)
    put(agent, "d", step(click("Archive")), step("give up", "All orders are gone."), success=False)
    put(agent, "e", *[step(click("Help"))] * 200)

    reply = recall(reader, ORDERS + "\nlink 'News'")
    export, asked_for_help = reply["results"]
    assert (export["action"], export["result"]) == (click("Export"), "A file downloads.")
    assert (export["runs"], export["succeeded"], export["failed"]) == (3, 2, 1)
    assert (export["success_rate"], export["target_visible"]) == (0.667, True)
    assert 1 > export["score"] > asked_for_help["score"] > 0
    assert (asked_for_help["runs"], asked_for_help["success_rate"]) == (1, None)
    (warning,) = reply["warnings"]
    assert (warning["action"], warning["result"]) == (click("Archive"), "All orders are gone.")

    assert actions(reader, limit=1) == actions(agent, episode="e") == [click("Export")]
    assert click("Help") in actions(reader, episode="e")
    ok(agent.put("/v1/episodes/default/e", json={"success": False}))
    assert len(recall(reader)["warnings"]) == 2
    for unfamiliar in (KITCHEN, "heading 'Inbox'\nbutton 'Compose'\nlink 'Help'", "", "?"):
        assert recall(reader, unfamiliar) == {"results": [], "warnings": []}


def test_trees_prose_and_tool_results_are_all_states(agent):
    def tree(first_id, day):
        rows = [f"\t[{first_id + 1 + n}] link 'Report {n:x}z of {day} May'" for n in range(6000)]
        return "\n".join(["RootWebArea 'Reports'", f"\t[{first_id}] button 'Refresh'", *rows])

    put(agent, "a", step("click('7')", tree(7, 1)), success=True)
    put(agent, "b", step("click('9050')", tree(9050, 2)), success=True)
    (found,) = recall(agent, tree(300, 3))["results"]
    assert (found["element"], found["runs"]) == ("button 'Refresh'", 2)

    put(agent, "c", step("open fridge", "You walk in.", state=KITCHEN), success=True)
    for seen in (KITCHEN.replace("an oven", "a stove"), KITCHEN.upper(), "You walk in."):
        assert actions(agent, seen) == ["open fridge"]

    order = {"order_id": "W1", "status": "pending", "items": [{"name": "lamp", "price": 20}]}
    cancel = {"name": "cancel_order", "arguments": {"order_id": "W1"}}
    put(agent, "d", {"action": "get_order", "result": order}, {"action": cancel}, success=True)
    other = {"items": [{"price": 7, "name": "mug"}], "status": "pending", "order_id": "W52"}
    assert actions(agent, other) == actions(agent, json.dumps(other, indent=2)) == [cancel]


def test_what_is_deleted_replaced_or_expired_leaves_at_once(server, agent):
    for label in ("Export", "Archive", "Help"):
        put(agent, label, step(click(label)))
    ok(agent.delete("/v1/episodes/default/Export"))
    put(agent, "Archive", step("open fridge", KITCHEN))
    assert actions(agent) == [click("Help")]

    with server.registry.db.transaction() as session:
        episode = session.scalars(select(Episode).filter_by(key="Archive")).one()
        for action in ("take milk", "close fridge"):
            appended = [Step(observation=KITCHEN, action=action)]
            store_steps(session, episode, appended, episode.step_count)
    assert actions(agent, KITCHEN, previous_action="take milk")[0] == "close fridge"

    before = recall(agent, KITCHEN)
    server.sql("DELETE FROM recall_keys")
    for run in list_episodes_with_steps(server.registry):
        index_episode_again(server.registry, run)
    assert recall(agent, KITCHEN) == before

    server.configure(episode_retention_days=1)
    server.sql("UPDATE episodes SET created_at = now() - interval '2 days'")
    expire_episodes(server.registry)
    assert actions(agent) == actions(agent, KITCHEN) == []
    assert server.sql("SELECT 1 FROM recall_keys UNION SELECT 1 FROM recall_entries") == []


def test_the_goal_chooses_among_actions_and_follows_a_changed_task(agent):
    put(agent, "a", step("first"), task="Send the invoices")
    put(agent, "b", step("second"), task="Count refunds")
    assert actions(agent, goal="Send an invoice") == ["first", "second"]
    assert actions(agent, goal="Count the refunds") == ["second", "first"]
    ok(agent.put("/v1/episodes/default/a", json={"task": "Water the plants"}))
    assert actions(agent, goal="Water a plant") == ["first", "second"]


def test_typed_text_does_not_split_an_action_and_one_tool_does_not_fill_the_list(agent):
    for id, text in (("a", "lamp"), ("b", "orders")):
        arguments = {"role": "textbox", "label": "Search", "value": text}
        put(agent, id, step({"name": "fill", "arguments": arguments}), success=True)
    (filling,) = recall(agent)["results"]
    assert filling["runs"] == 2

    for id in "cdefh":
        put(agent, id, step({"name": "look_up", "arguments": {"id": id * 3}}, KITCHEN))
    put(agent, "g", step({"name": "leave", "arguments": {}}, KITCHEN), task="Go home")
    recalled = [action["name"] for action in actions(agent, KITCHEN)]
    assert recalled[0] == "look_up"
    assert "leave" in recalled


def test_an_action_that_the_goal_names_comes_first(agent):
    for label in ("Export", "Archive"):
        put(agent, label, step(click(label)), task="Tidy up", success=True)
    for label in ("Export", "Archive"):
        assert actions(agent, goal=f"{label} last year's")[0] == click(label)


def test_what_is_in_view_decides_only_among_actions_with_one_verb(agent):
    for thing in ("cup", "pan"):
        taking = step(f"take {thing}", f"{KITCHEN} You see a {thing}.")
        put(agent, thing, step("enter", "A hall."), taking, step("light oven", KITCHEN))

    def first(thing):
        return actions(agent, f"{KITCHEN} You see a {thing}.", previous_action="enter")[0]

    assert (first("cup"), first("pan")) == ("take cup", "take pan")
    assert first("whisk").startswith("take")


def test_recall_stays_inside_the_namespace(server, admin, agent):
    server.namespace("team")
    member = server.user("agent", "member", ["team"])
    put(member, "a", step(click("Export")), namespace="team")
    assert actions(agent) == actions(admin, namespace="default") == []
    assert actions(member) == actions(admin, namespace="team") == [click("Export")]
    assert recall(admin)["results"][0]["namespace"] == "team"
    request = {"observation": ORDERS, "goal": GOAL, "namespace": "team"}
    problem(agent.post("/v1/recall", json=request), 404, "namespace_not_found")


def test_odd_and_oversized_input(agent):
    def ask(**fields):
        content = json.dumps({"observation": ORDERS, "goal": GOAL} | fields)
        return agent.post(
            "/v1/recall", content=content, headers={"Content-Type": "application/json"}
        )

    refusal = problem(ask(observation="x" * (2**20 + 1)), 413, "observation_too_large")
    assert "SKILLYARD_MAX_OBSERVATION_BYTES" in refusal["detail"]
    problem(ask(goal="x" * 70_000), 413)
    for wrong in ({"observation": None}, {"limit": 0}, {"previous_action": 3}):
        problem(ask(**wrong), 422)

    odd = ["\x00\ud800", "[" * 5000, '{"a": NaN}', "{}", "'; --", "确认订单。", "[1]", " ", "("]
    episode = {"task": GOAL, "steps": [step(text, text) for text in odd] + [step("", ORDERS)]}
    headers = {"Content-Type": "application/json"}
    ok(agent.put("/v1/episodes/default/a", content=json.dumps(episode), headers=headers))
    for text in odd:
        ok(ask(observation=text, goal=text, previous_action=text))
    assert actions(agent, "确认订单。") == ["确认订单。"]
    assert recall(agent, "\ufeff" + ORDERS.replace("\n", "\r\n") + "\r\n") == recall(agent)


def test_a_long_run_does_not_hide_other_runs_from_itself(agent):
    put(agent, "done", step(click("Export")), success=True)
    put(agent, "stuck", *(step(f"search for order {number}") for number in range(250)))
    assert actions(agent, episode="stuck") == [click("Export")]
    context = ok(agent.post("/v1/episodes/default/stuck/context", json={"observation": ORDERS}))
    assert [each["action"] for each in context["recall"]] == [click("Export")]


def test_what_happened_next_passes_over_empty_text(agent):
    put(agent, "a", step("go in", result=""), step("wait", "", state=KITCHEN), step("wait", ""))
    assert recall(agent)["results"][0]["result"] == KITCHEN
    assert recall(agent, KITCHEN)["results"][0]["result"] is None


def test_a_line_cut_in_reading_is_not_what_happened_next(agent):
    page = "\n".join(f"link 'The report with the number {number}'" for number in range(1000))
    put(agent, "a", step("wait", page, result=page), success=True)
    assert page.startswith(recall(agent, page)["results"][0]["result"].removesuffix("…"))
    put(agent, "a", step("wait", page, result=f"alert 'Saved'\n{page}"))
    assert recall(agent, page)["results"][0]["result"] == "alert 'Saved'"


def test_a_run_that_flails_does_not_hide_older_runs(server, agent):
    put(agent, "done", step(click("Export")), success=True)
    tries = [step(f"search for order {number}") for number in range(250)]
    put(agent, "stuck", *tries[:5])
    for start in range(5, 250, 7):
        more = {"steps": tries[start : start + 7]}
        ok(agent.post("/v1/episodes/default/stuck/steps", json=more))
    ok(agent.put("/v1/episodes/default/stuck", json={"success": False}))
    streamed = recall(agent)
    assert [result["action"] for result in streamed["results"]] == [click("Export")]
    assert len(streamed["warnings"]) == 5
    # Its late steps are still found by what led to them.
    (warning,) = recall(agent, previous_action="search for order 200", limit=1)["warnings"]
    assert warning["action"] == "search for order 201"

    listed = "SELECT key, position FROM recall_keys JOIN recall_entries ON id = entry_id"
    before = sorted(server.sql(listed))
    for run in list_episodes_with_steps(server.registry):
        index_episode_again(server.registry, run)
    assert sorted(server.sql(listed)) == before


def test_an_action_that_reads_the_same_twice_leaves_its_place_to_the_next(agent):
    for label in ("Export", "Archive", "Print"):
        put(agent, label, step("click('7')", f"{ORDERS}\n[7] button '{label}'"), success=True)
    put(agent, "other", step("go back"), task="Leave")
    assert actions(agent, limit=2) == ["click('7')", "go back"]
