"""Which actions on a page count as one."""

import pytest

from tests.retrieval.recall.support import ORDERS, put, recall, step

PAGE = f"""{ORDERS}
[12] combobox 'Status', expanded=False
[13] listitem 'Lamp'
[14] link 'Smith, John'
[15] link 'Smith, Jane'
[16] textbox 'Note'
[20] listitem 'Mug'
"""
TICKET = {"id": 3, "related": [7], "flag": "urgent", "status": "open"}


def call(name, **arguments):
    return {"name": name, "arguments": arguments}


def test_actions_that_differ_in_more_than_typed_text_keep_their_own_outcomes(agent):
    for page, good, bad in [
        (PAGE, "select_option('12', 'Shipped')", "select_option('12', 'Cancelled')"),
        (PAGE, "select_option('12', ['a', 'b'])", "select_option('12', ['a', 'c'])"),
        (PAGE, call("press", bid="16", key="Enter"), call("press", bid="16", key="Escape")),
        (PAGE, "drag_and_drop('20', '13')", "drag_and_drop('20', '16')"),
        (PAGE, "click [14]", "click [15]"),
        (TICKET, *(call("set_flag", flag="urgent", value=value) for value in (True, False))),
        (TICKET, *(call("update", id=7, status=status) for status in ("closed", "spam"))),
    ]:
        put(agent, "good", step(good, page), success=True)
        put(agent, "bad", step(bad, page), success=False)
        reply = recall(agent, page)
        assert [(each["action"], each["failed"]) for each in reply["results"]] == [(good, 0)]
        assert [each["action"] for each in reply["warnings"]] == [bad]


def test_one_element_is_known_on_two_visits_however_the_action_names_it(agent):
    def visit(ref, state=""):
        return f'{ORDERS}\n- button "Save" {state}[ref={ref}]\n- link "Home" [ref=e1]'

    for refs, action in [
        (("e12", "e40"), lambda ref: call("browser_click", element=f"Save ({ref})", ref=ref)),
        (("f1e12", "f2e7"), lambda ref: call("browser_click", ref=ref)),
        (("e12", "e40"), lambda ref: f'browser_click(element="Save", ref="{ref}")'),
        (("e12", "e40"), lambda ref: f"type [{ref}] [a text for {ref}] [1]"),
        (("e12", "e40"), lambda ref: call("browser", action="type", ref=ref, text=ref * 2)),
    ]:
        first, second = refs
        put(agent, "a", step(action(first), visit(first, "[active] ")))
        put(agent, "b", {"action": "look", "result": visit(second)}, {"action": action(second)})
        (found,) = recall(agent, visit("e99"), previous_action="look")["results"]
        assert found["action"] == action(second)
        assert (found["runs"], found["element"]) == (2, 'button "Save"')
        assert found["target_visible"]


@pytest.mark.parametrize("outcome", [None, False])
def test_a_warning_outlives_an_open_run_and_a_reused_id(agent, outcome):
    def clicking(label):
        return step("click('12')", f"{ORDERS}\n[12] button '{label}'")

    put(agent, "a", clicking("Keep"), success=True)
    put(agent, "b", clicking("Delete account"), success=False)
    put(agent, "c", clicking("Delete account"), success=outcome)
    reply = recall(agent)
    assert [each["element"] for each in reply["results"]] == ["button 'Keep'"]
    assert [each["element"] for each in reply["warnings"]] == ["button 'Delete account'"]
