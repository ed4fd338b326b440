"""Which of the runs' values may stay in a mined skill."""

from tests.learning.induction.mined import induce, procedure
from tests.learning.induction.runs import PRODUCTS, call, look_up, ui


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
