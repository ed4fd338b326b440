"""From runs to drafts, with no server."""

import json
import random

from hypothesis import example, given, settings
from hypothesis import strategies as st

from app.episodes.steps import Step
from app.learning.induction.drafts import Pin
from app.learning.induction.mining.moves import read_episode
from app.learning.induction.mining.pipeline import Precedent, induce_library
from app.skill_format.names import is_valid_name
from app.skill_format.workflows import build_workflow, expand
from tests.learning.induction.runs import PRODUCTS, brew, buy, call, cancel, look_up, search, ui


def induce(runs, kind="workflow", precedent=None):
    read = [
        read_episode(id, run["task"], run.get("success", True), [Step(**s) for s in run["steps"]])
        for id, run in enumerate(runs)
    ]
    return [draft for draft in induce_library(read, 200, precedent) if draft.kind == kind]


def procedure(draft):
    return draft.body.splitlines()[0].removeprefix("Procedure: ")


def commands(task, *actions, **fields):
    return {"task": task, "steps": [{"action": action} for action in actions], **fields}


def test_example_values_become_named_variables():
    (draft,) = induce(map(look_up, PRODUCTS[:2]))
    assert draft.names[0] == "search-by-product-name"
    assert procedure(draft) == 'type {product_name} into "Search" → click "Go"'
    assert draft.variables == [{"name": "product_name", "source": "task"}]
    assert '"Show the price of the product …"' in draft.description
    assert not any(word in f"{draft.description} {draft.body}" for word in ("cat", "usb"))


def test_an_id_from_a_result_becomes_a_reference_and_a_constant_stays():
    (draft,) = induce(map(cancel, range(3)))
    assert procedure(draft) == "find user → list orders → cancel order"
    assert draft.variables == [
        {"name": "email", "source": "task"},
        {"name": "user_id", "source": "result", "step": 1, "path": "$.id"},
        {"name": "order_id", "source": "result", "step": 2, "path": "$.orders[*].id"},
    ]
    assert draft.steps[2]["action"]["arguments"] == {"order_id": "{order_id}", "refund": True}


def test_values_inside_commands_become_variables():
    runs = [
        commands(f"Start work on the branch {name}", "git fetch", f"git switch --create {name}")
        for name in ("fix-login", "dark-mode", "faster-ci")
    ]
    assert [procedure(draft) for draft in induce(runs)] == [
        "git fetch → git switch --create {branch}"
    ]


def test_retries_dead_ends_and_talk_are_dropped():
    def clumsy(product):
        typed, go = search(product)
        steps = [
            ui("click", "link", "Careers"),
            call("go_back"),
            call("think", thought="Search instead."),
            typed,
            ui("click", "button", "Find", result="Error: no such element"),
            go,
            go,
        ]
        return look_up(product) | {"steps": steps}

    (draft,) = induce(map(clumsy, PRODUCTS))
    assert procedure(draft) == 'type {product_name} into "Search" → click "Go"'


def test_it_takes_several_tasks_that_did_not_fail():
    assert induce([cancel(1)] * 5) == []
    assert induce([cancel(1), cancel(2) | {"success": False}]) == []


def test_an_agents_marks_cut_and_name_subtasks():
    def marked(number):
        steps = [call(name) for name in ("open_form", "send_password", "pick_day", "confirm_slot")]
        marks = ["log in", None, "book a slot", None]
        steps = [step | {"subtask": mark} for step, mark in zip(steps, marks, strict=True)]
        return {"task": f"Book room {number}", "steps": steps}

    drafts = induce(map(marked, range(3)))
    assert {draft.names[0]: procedure(draft) for draft in drafts} == {
        "log-in": "open form → send password",
        "book-slot": "pick day → confirm slot",
    }


def test_a_refused_workflow_is_not_called_and_a_withdrawn_one_not_repeated():
    runs = [*map(look_up, PRODUCTS[:3]), *map(buy, PRODUCTS[3:])]
    callee, caller = induce(runs)
    assert caller.calls == {callee.key}
    keys = frozenset([callee.key])
    assert [d.calls for d in induce(runs, precedent=Precedent(keys, keys))] == [set(), set()]
    left = induce(runs, precedent=Precedent(keys, keys, keys))
    assert not any("Search" in procedure(draft) for draft in left)


def test_a_caller_names_its_callee_and_does_not_spell_out_its_steps():
    def run(number, *more):
        shared = [
            call("unlock", "Error: jammed"),
            call("unlock"),
            {"action": "wipe it all by force"},
        ]
        return {"task": f"Reset kiosk {number}", "steps": [*shared, *more]}

    callee, caller = induce([run(1), run(2), run(3, call("reboot")), run(4, call("reboot"))])
    fields = caller.fields({callee.key: Pin("clear", 1)})
    assert fields["body"].startswith("Procedure: follow `clear` → reboot\n")
    assert not any(word in fields["body"] + fields["description"] for word in ("force", "jammed"))


def test_each_redacted_value_becomes_a_variable_of_its_own():
    steps = [
        call("sign_in", password="[REDACTED]", api_key="[REDACTED]"),
        {"action": 'sync --token [REDACTED] -H "Key: [REDACTED]"'},
    ]
    (draft,) = induce({"task": f"Sync site {n}", "steps": steps} for n in range(3))
    assert [step["action"] for step in draft.steps] == [
        {"name": "sign_in", "arguments": {"password": "{password}", "api_key": "{api_key}"}},
        'sync --token {token} -H "Key: {secret}"',
    ]


def test_a_command_keeps_no_address_and_stays_on_the_procedures_line():
    actions = "git pull\nmake", "mail jo@example.com"
    (draft,) = induce(commands(f"Build site {n}", *actions) for n in range(3))
    assert procedure(draft) == "git pull ⏎ make → mail {email}"


def test_a_rule_is_worded_as_firmly_as_its_counts_allow():
    def rules(count):
        runs = [brew(number, boils=number % 2 == 0) for number in range(count)]
        return [draft.description for draft in induce(runs, "rule")]

    claim = (
        'The step `boil water` {} necessary for success in tasks such as "Make tea for table …".'
    )
    assert rules(4) == []
    assert rules(6) == [claim.format("may be")]
    assert rules(12) == [claim.format("should be")]

    spoilt = [brew(n, boils=n % 2 == 0) | {"success": n % 2 == 1} for n in range(12)]
    (rule,) = induce(spoilt, "rule")
    assert "`boil water` does not contribute to success" in rule.description
    assert "With it, 0 of 6 runs succeeded" in rule.body


def test_a_rule_that_later_runs_contradict_says_so():
    runs = [brew(number, boils=number % 2 == 0) for number in range(6)]
    (rule,) = induce(runs, "rule")
    runs += [brew(number, boils=False) | {"success": True} for number in range(6, 12)]
    assert induce(runs, "rule") == []
    (revised,) = induce(runs, "rule", Precedent(frozenset([rule.key])))
    assert revised.key == rule.key
    assert "no longer shown to matter" in revised.description


def test_chance_seldom_makes_a_rule():
    def coin_flips(seed):
        flip = random.Random(seed).random
        return [brew(n, boils=flip() < 0.5) | {"success": flip() < 0.5} for n in range(20)]

    assert sum(bool(induce(coin_flips(seed), "rule")) for seed in range(40)) <= 2


TEXTS = st.sampled_from(
    ["", " ", "{x}", "}", "Search", "Save", "12", "検索", "é ü", "a 1 b 2", "(", "http://h/1", "go"]
)
VALUES = TEXTS | st.sampled_from([None, 0, True, [], {"a": ["{"]}])
ARGUMENTS = st.dictionaries(
    st.sampled_from(["label", "role", "value", "key", "url", "cmd", "action", "", "名"]),
    VALUES,
    max_size=3,
)
ACTIONS = TEXTS | st.builds(
    dict, name=st.sampled_from(["click", "press", "{", "検"]), arguments=ARGUMENTS
)


@settings(max_examples=60, deadline=None, derandomize=True, database=None)
@example(
    ["", "{x}"],
    [("", "")] * 3
    + [("", {"name": "press", "arguments": given}) for given in ({"label": None, "key": ""}, {})],
)
@given(
    st.lists(ACTIONS, min_size=2, max_size=5),
    st.lists(st.tuples(TEXTS, ACTIONS), min_size=3, max_size=6),
)
def test_whatever_agents_did_gives_valid_workflows(shared, others):
    runs = [
        commands(f"Do {text} {n}", *shared[: 2 + n], own, success=n % 3 != 2)
        for n, (text, own) in enumerate(others)
    ]
    pins, workflows = {}, {}
    for draft in induce(runs):
        assert all(map(is_valid_name, draft.names))
        fields = draft.fields(pins)
        pins[draft.key] = Pin(draft.key, 1)
        workflows[draft.key, 1] = build_workflow(fields["steps"], fields["variables"])
        assert not expand(workflows[draft.key, 1], workflows).calls


def moving(request, user, name, street):
    steps = [
        call("find_user", f'{{"id": "{user}", "name": "{name}"}}'),
        call("open_account", "Error: no card for " + name),
        call("open_account", holder=name),
        call("set_address", address={"street": street}, speed="express") | {"subtask": name},
        call("confirm_address"),
        ui("click", "link", name),
        {"action": f'notify --to "{name}"'},
    ]
    return {"task": f"{name.split()[0]} wants {request} sent to {street}", "steps": steps}


def test_one_customers_values_stay_out_however_many_tasks_they_have():
    mei = ("user_80431", "Mei Kovacs", "maple grove")
    runs = [moving(request, *mei) for request in ("the lamp", "a refund", "all parcels")]
    written = repr(induce(runs)).lower()
    assert "set_address" in written
    assert not any(word in written for word in ("mei", "kovacs", "maple", "express"))


def test_a_value_that_three_unrelated_tasks_share_stays():
    people = [("user_101", "Ann Lee", "elm"), ("user_202", "Bo Ek", "oak")]
    assert "express" not in repr(induce(moving("the lamp", *each) for each in people))
    people.append(("user_303", "Cy Roy", "ash"))
    assert "express" in repr(induce(moving("the lamp", *each) for each in people))


def test_a_sites_address_does_not_relate_its_tasks():
    menu = ui("click", "link", "My Orders", result="Now at http://shop.example:7770/orders")
    runs = [run | {"steps": [menu, *run["steps"]]} for run in map(look_up, PRODUCTS[:2])]
    assert "My Orders" in procedure(induce(runs)[0])


def refund(number, status="delivered", *, stumbles=False):
    order, card = f"#W{number}7001", f"card_{number}55"
    steps = [
        call(
            "get_user", json.dumps({"cards": [card], "orders": [order]}), email=f"p{number}@x.org"
        ),
        call("get_order", json.dumps({"status": status, "item": f"{number}9123"}), order_id=order),
        call("read_policy", "Be kind.") if number % 2 else call("log_contact", "ok"),
        call("refund_order", f"Error: card {number} expired", order_id=order, card="old"),
        call("refund_order", "ok", order_id=order, item=f"{number}9123", card=card),
    ]
    kept = steps[:2] if status != "delivered" else steps if stumbles else [*steps[:3], steps[4]]
    return {"task": f"You are p{number}@x.org. You want your money back", "steps": kept}


def test_a_tools_skill_has_its_precondition_errors_and_origins_with_their_episodes():
    runs = [refund(n, stumbles=n < 3) for n in range(1, 7)]
    runs += [refund(n, "pending") for n in range(7, 15)]
    runs.append(refund(15, stumbles=True) | {"success": False})
    (draft,) = (draft for draft in induce(runs) if draft.names[0] == "refund-order")
    for statement in (
        "`{card}`: from the result of `get_user` at `$.cards[*]`",
        "`{item}`: from the result of `get_order` at `$.item`",
        "Check that `get_order` shows `status` as `delivered`.",
        '`refund_order` can fail with "card … expired". Some runs got past that by calling it '
        "again with a change to `item` and `card`.",
        "Induced from 7 runs of 7 tasks. In 1 of the runs, the task failed all the same.",
    ):
        assert statement in draft.body
    assert {source.episode_id for source in draft.sources} == {0, 1, 2, 3, 4, 5, 14}
    assert "You are" not in draft.description + draft.body

    # If every order is delivered, that says nothing about refunds.
    assert "Check that" not in repr(induce(runs[:6]))


def test_a_web_skill_says_where_it_leads_and_how_dates_are_written():
    def report(number, user):
        def on(path, step):
            return step | {"observation": f"URL: http://shop.example{path}\nTitle: A / Acme"}

        steps = [
            on(f"/users/{user}/sales", ui("fill", "textbox", "From", value=f"3/2{number}/2024")),
            on(f"/users/{user}/sales", ui("click", "button", "Show report", "Error: timed out")),
            on(f"/reports/{number}", call("respond")),
        ]
        return {"task": f"Sum up the sales since day {number}", "steps": steps}

    (draft,) = induce(report(n, "kim") for n in range(3))
    assert draft.names[0] == "show-report-on-acme"
    for statement in ("month/day/year", "`/users/*/sales`", "`/reports/*`", "report a timeout"):
        assert statement in draft.body


def on_page(path, title, step):
    return step | {"observation": f"URL: http://shop.example{path}\nTitle: {title} / Acme"}


def test_a_click_that_never_took_is_told_with_what_did():
    def hide(number):
        steps = [
            ui("click", "checkbox", "Show product Yes", "Error: timed out"),
            ui("click", "LabelText", ""),
            ui("click", "button", "Save"),
        ]
        steps = [on_page(f"/products/{number}", "Lamp", step) for step in steps]
        return {"task": f"Hide product {number}", "steps": steps}

    (draft,) = induce(map(hide, range(3)))
    assert '"Show product". That always timed out, so runs then clicked its label' in draft.body


def test_a_page_gives_its_title_only_if_that_is_the_sites_own():
    def names(path, title):
        steps = [on_page("/", "Home", ui("click", "link", label)) for label in ("Menu", "More")]
        steps.append(on_page(path, title, call("respond")))
        (draft,) = induce({"task": f"Look up {each}", "steps": steps} for each in PRODUCTS[:3])
        return draft.names[0], draft.description + draft.body

    assert names("/sales/invoices", "Unpaid Invoices")[0] == "open-unpaid-invoices-page-on-acme"
    assert "kim" not in repr(names("/users/kim", "Kim")).lower()


def test_among_many_tasks_two_calls_need_a_fact_to_make_a_skill():
    def close(number, *stumbles):
        found = call("find_ticket", f'{{"id": "T{number}881"}}', email=f"p{number}@x.org")
        steps = [found, *stumbles, call("close_ticket", id=f"T{number}881")]
        return {"task": f"Close the ticket of p{number}@x.org", "steps": steps}

    runs = [close(number) for number in range(20)]
    assert induce(runs) == []
    runs += [close(n, call("close_ticket", "Error: still assigned")) for n in range(20, 23)]
    assert "still assigned" in induce(runs)[0].body


def test_among_many_tasks_an_order_that_no_value_explains_makes_a_skill():
    steps = [call("press_brake"), call("start_engine")]
    (draft,) = induce({"task": f"Drive car {n}", "steps": steps} for n in range(20))
    assert procedure(draft) == "press brake → start engine"


def test_a_list_of_objects_is_not_said_to_come_from_where_its_first_value_does():
    def book(number):
        legs = [{"flight": f"HA{number}01", "date": f"2024-05-0{number}"}]
        steps = [call("find_flight", f'{{"id": "HA{number}01"}}'), call("book_trip", legs=legs)]
        return {"task": f"Book trip {number}", "steps": steps}

    (draft,) = induce(map(book, range(1, 4)))
    assert "a list of objects with `flight` and `date`, whose first value is from" in draft.body


def test_two_ways_to_one_goal_are_one_skill():
    def by_phone(number):
        run = cancel(number)
        first = call("find_caller", run["steps"][0]["result"], phone=f"555{number}")
        return {"task": f"Cancel the order of 555{number}", "steps": [first, *run["steps"][1:]]}

    drafts = induce([*map(cancel, range(6)), *map(by_phone, range(6, 9))])
    (draft,) = (draft for draft in drafts if draft.names[0] == "cancel-order")
    assert len({draft.names[0] for draft in drafts}) == len(drafts)
    assert "find caller → list orders → cancel order" in draft.body


def test_a_search_is_a_skill_among_many_tasks_only_if_it_has_an_address():
    def find(number, address):
        steps = [on_page("/", "Home", step) for step in search(f"part {number}")]
        steps.append(on_page(address.format(number), "Results", call("respond")))
        return {"task": f"Find part {number}", "steps": steps}

    assert induce(find(n, "/find") for n in range(20)) == []
    (draft,) = induce(find(n, "/find?size=9&q=part+{}") for n in range(20))
    assert "The direct address is `/find?q={search_term}`." in draft.description


def test_the_button_that_opens_a_form_is_a_step_and_not_the_way_to_its_page():
    def invite(number):
        steps = [
            ui("click", "button", "Add people"),
            ui("click", "tab", f"Team {'ABC'[number]}{number}"),
            ui("fill", "textbox", "Nickname", value=f"p{number}"),
            ui("click", "button", "Invite member"),
        ]
        del steps[1 : 1 + (number > 0)]
        steps = [on_page("/members", "Members", step) for step in steps]
        return {"task": f"Invite p{number}", "steps": steps}

    drafts = induce(map(invite, range(3)))
    assert drafts and all('1. Click "Add people"' in draft.body for draft in drafts)
    assert "got there" not in repr(drafts)


def test_runs_that_failed_their_task_give_neither_a_fix_nor_a_procedure():
    runs = [refund(n, stumbles=n < 3) | {"success": n >= 3} for n in range(1, 7)]
    (draft,) = (draft for draft in induce(runs) if draft.names[0] == "refund-order")
    assert "can fail with" in draft.body and "got past" not in draft.body

    runs = [refund(n) | {"success": n == 1} for n in range(1, 7)]
    assert "refund_order" not in repr(induce(runs))
