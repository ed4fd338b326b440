"""From runs to drafts, with no server."""

import random

from hypothesis import example, given, settings
from hypothesis import strategies as st

from app.learning.induction.drafts import Pin
from app.learning.induction.mining.pipeline import Precedent
from app.skill_format.names import is_valid_name
from app.skill_format.workflows import build_workflow, expand
from tests.learning.induction.mined import commands, induce, procedure
from tests.learning.induction.runs import PRODUCTS, brew, buy, call, cancel, look_up, search, ui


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
    (draft,) = induce(commands(f"Build site {n}", *actions) for n in range(11))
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
