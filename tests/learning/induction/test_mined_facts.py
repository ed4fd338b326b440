"""What a mined skill states beyond its steps, and which routines are worth a skill."""

import json

from tests.learning.induction.mined import induce, procedure
from tests.learning.induction.runs import PRODUCTS, call, cancel, search, ui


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
        "Induced from 7 runs of 7 tasks, and 1 of those failed all the same.",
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


def test_a_run_that_only_bears_out_a_remark_is_counted_and_may_differ():
    runs = [refund(n, stumbles=n < 3) for n in range(1, 7)]
    runs.append({"task": "Undo it", "steps": [call("refund_order", "Error: card 9 expired")]})
    (draft,) = (draft for draft in induce(runs) if draft.names[0] == "refund-order")
    assert len(draft.sources) == 7
    assert "Induced from 7 runs. At least 6 took these steps, in 6 tasks." in draft.body
    assert "`{card}`: usually from the result of `get_user`" in draft.body


def test_among_many_tasks_a_call_after_known_lookups_needs_a_surprise():
    def serve(number, *last):
        order = f"W{number}7001"
        steps = [
            call("get_user", json.dumps({"order": order}), email=f"p{number}@x.org"),
            call("get_order", json.dumps({"item": f"{number}9123"}), order=order),
            *(call(tool, said, order=order, item=f"{number}9123") for tool, said in last),
        ]
        return {"task": f"Help p{number}@x.org", "steps": steps}

    swap, send = ("swap_item", "ok"), ("send_item", "ok")
    runs = [serve(n, swap if n < 14 else send) for n in range(22)]
    assert "swap_item" in repr(induce(runs)) and "send_item" not in repr(induce(runs))

    runs += [serve(22, send, swap), serve(23, swap, ("send_item", "Error: too late"))]
    drafts = {draft.names[0]: draft for draft in induce(runs)}
    for name in ("swap-item", "send-item"):
        assert (
            "If one `order` needs both, call `send_item` before `swap_item`." in drafts[name].body
        )
        assert {22, 23} <= {source.episode_id for source in drafts[name].sources}
    assert "needs both" not in repr(induce([*runs, serve(24, swap, send)]))


def test_a_tool_that_no_routine_calls_gets_a_skill_for_its_errors():
    def book(number, even="no seats are left", odd="the balance is too low"):
        error = odd if number % 2 else even
        steps = [call("book_trip", f"Error: {error}")]
        return {"task": f"Book trip {number}", "steps": steps, "success": False}

    (draft,) = induce(map(book, range(4)), "text")
    assert draft.names[0] == "avoid-errors-in-book-trip"
    assert "no seats are left" in draft.body and "the balance is too low" in draft.body
    assert {source.episode_id for source in draft.sources} == {0, 1, 2, 3}
    assert induce(map(book, range(5)), "text")[0].substance({}) == draft.substance({})
    assert induce(map(book, range(0, 8, 2)), "text") == []
    assert (
        induce((book(n, "only 2 seats are left", "12 is too low") for n in range(4)), "text") == []
    )


def test_a_records_fields_are_traced_to_every_call_that_a_run_took_them_from():
    def move(number):
        homes = {kind: {"street": f"{kind} {number}1", "zip": f"{kind}-{number}2"} for kind in "ab"}
        given = {"street": f"elm {number}3", "zip": f"z-{number}4"}
        steps = [
            call("get_user", json.dumps({"address": homes["a"], "order": f"W{number}77"})),
            call("get_order", json.dumps({"address": homes["b"]}), order=f"W{number}77"),
            call("set_address", **{0: homes["a"], 1: homes["b"]}.get(number, given)),
        ]
        return {"task": f"Send it to {given['street']} {given['zip']}", "steps": steps}

    (draft,) = (each for each in induce(map(move, range(5))) if each.names[0] == "set-address")
    assert "the result of `get_user` or the result of `get_order`, so check which" in draft.body
