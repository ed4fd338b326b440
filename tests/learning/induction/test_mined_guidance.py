"""What a web skill says around its steps: the row, the form, the address and the detours."""

from base64 import b64encode

import pytest

from app.learning.induction.mining.pipeline import Precedent
from app.learning.induction.mining.routines import pattern_key
from app.learning.induction.mining.shapes import Shape
from tests.learning.induction.mined import induce, procedure
from tests.learning.induction.runs import call, ui

THINGS = ("lamp", "desk", "chair", "shelf")


def browse(task, *steps, end):
    """Each step is a path, and what was done on that page."""
    seen = [
        step | {"observation": f"URL: http://shop.example{path}\nTitle: Shop / Acme"}
        for path, step in (*steps, (end, call("respond")))
    ]
    return {"task": task, "steps": seen}


def link(path, label):
    return path, ui("click", "link", label)


def button(path, label):
    return path, ui("click", "button", label)


def field(path, label, value):
    return path, ui("fill", "textbox", label, value=value)


def test_a_link_in_every_row_comes_with_how_to_find_the_row():
    def cancel(number):
        record = f"/orders/order_id/{number}"
        find = field("/orders", ("Search by word", "Search by id")[number % 2], str(number))
        steps = find, link("/orders", "View"), button(record, "Cancel"), button(record, "OK")
        return browse(f"Cancel order {number}", *steps, end=record)

    (draft,) = (each for each in induce(map(cancel, range(4))) if "Cancel" in procedure(each))
    assert procedure(draft).startswith(
        'find the order in the list → click "View" in the row of the order that you want'
    )
    assert '"Search by word" or "Search by id". (4 of 4 runs)' in draft.body


def report(number):
    project, form = f"/team/{THINGS[number]}", f"/team/{THINGS[number]}/tickets/new"
    steps = [link(project, "Tickets"), link(f"{project}/tickets", "New ticket")]
    own = [button(form, f"Colour {THINGS[number]}"), field(form, "Title", f"Broken {number}")]
    own += [button(form, f"Size {THINGS[number]}"), button(form, "Assign to me")][
        : 1 + (number > 0)
    ]
    task = f"Report a fault in the {THINGS[number]} project"
    return browse(task, *steps, *own, button(form, "Create ticket"), end=f"{project}/tickets/9")


def test_a_routine_that_stops_at_a_form_says_how_runs_finished_it():
    (draft,) = (each for each in induce(map(report, range(3))) if "Tickets" in procedure(each))
    assert draft.names[0] == "create-ticket-on-acme"
    assert procedure(draft).endswith('"New ticket" → fill in "Title" → click "Create ticket"')
    for statement in (
        "First open the page of the project that the task is about.",
        '2. Click "Assign to me" (at least 2 of 3 runs)',
        "Adding `/tickets/new` to the first page's address",
    ):
        assert statement in draft.body
    assert not any(thing in draft.body for thing in THINGS)


@pytest.mark.parametrize(("choosers", "said"), [(4, "make a"), (3, "usually make a")])
def test_a_choice_is_claimed_only_for_the_runs_that_made_one(choosers, said):
    def run(number):
        project = f"/team/{THINGS[number]}"
        form = f"{project}/tickets/new"
        steps = [link(project, "Tickets"), link(f"{project}/tickets", "New ticket")]
        steps += [button(form, f"Colour {THINGS[number]}"), button(form, "Part")]
        steps += [link(form, THINGS[number])] * (number < choosers)
        steps += [button(form, f"Size {number}")] * (number % 2 and number < choosers)
        task = f"Report a fault in the {THINGS[number]} project"
        return browse(task, *steps, button(form, "Create ticket"), end=f"{project}/tickets/9")

    assert f'Click "Part" and {said} choice (4 of 4 runs)' in repr(induce(map(run, range(4))))


def test_a_withdrawn_skill_does_not_return_as_what_runs_did_next():
    ending = ("Assign to me", "Create ticket")
    shapes = tuple(Shape("click", (("label", label), ("role", "button"))) for label in ending)
    keys = frozenset([pattern_key(shapes)])
    drafts = induce(map(report, range(3)), precedent=Precedent(keys, keys, keys))
    assert drafts and "Assign" not in repr(drafts)


def test_a_detour_is_neither_an_example_nor_a_routine():
    def look(task, *, gives_up):
        steps = [link("/", "Reports"), link("/", "Totals")]
        if gives_up:
            return browse(task, *steps, link("/reports/totals", "Archive"), end="/archive/all")
        return browse(task, *steps, end="/reports/totals")

    kept = [look(f"Sum up the sales of the {thing}", gives_up=False) for thing in THINGS[:2]]
    lost = [look(f"Count the refunds for a {thing}", gives_up=True) for thing in THINGS[2:]]
    (draft,) = (each for each in induce([*kept, *lost]) if procedure(each).endswith('"Totals"'))
    assert "Sum up the sales" in draft.body and "refunds" not in draft.body + draft.description
    assert "The direct address is `/reports/totals`." in draft.description
    assert not any(procedure(each).endswith('"Totals"') for each in induce([kept[0], *lost]))


def test_a_longer_way_between_the_same_links_is_a_variant():
    def view(number, *more):
        steps = link("/", "Account"), *more, link("/account", "View Order")
        return browse(f"Show the bill of order {number}", *steps, end=f"/orders/{number}")

    runs = [view(n, link("/account", "History")) for n in range(6)] + [*map(view, range(6, 9))]
    (draft,) = (each for each in induce(runs) if each.names[0].startswith("view-order"))
    assert "History" not in procedure(draft)
    assert 'click "Account" → click "History" → click "View Order" (at least 6 tasks)' in draft.body


def test_a_form_that_runs_started_on_is_told_with_the_way_that_others_took():
    def reprice(number):
        page = f"/products/{number}"
        steps = field(page, "Price", f"{number}.50"), button(page, "Save")
        return browse(f"Make this cost {number}.50", *steps, end=page)

    def look(number):
        steps = link("/", "Catalog"), link("/", "Products"), link("/products", "Details")
        return browse(f"Describe the {THINGS[number]}", *steps, end=f"/products/{number}")

    drafts = {
        each.names[0]: each for each in induce([*map(reprice, range(3)), *map(look, range(3))])
    }
    draft = drafts["change-price-on-acme"]
    assert 'reached that page this way: click "Catalog" → click "Products" → click' in draft.body
    assert {source.episode_id for source in draft.sources} == set(range(6))


def test_a_field_that_most_runs_set_in_some_way_is_told_as_a_step():
    def total(number):
        ways = ui("select", "combobox", "Period", value="Year"), ui("click", "combobox", "Period")
        steps = [("/sums", ways[number % 2])] if number < 4 else []
        steps += [field("/sums", "From", f"1/13/202{number}"), button("/sums", "Show sums")]
        return browse(f"Sum up the sales of 202{number}", *steps, end="/sums/all")

    (draft,) = (each for each in induce(map(total, range(5))) if each.names[0].startswith("show"))
    assert procedure(draft).startswith('set "Period" → type')
    assert 'Most runs set "Period" on that form. (at least 4 of 5 runs)' in draft.body
    assert "from the task" not in draft.body


def post(number, *way, picks=False):
    board = (*THINGS, "sofa", "bed")[number % 6]
    form = "/new" if picks else f"/new/{board}"
    steps = [link(path, label or board) for path, label in way]
    steps += [link("/b", "Compose"), field(form, "Title", f"Hello {number}")]
    steps += [button(form, "Pick one"), (form, ui("click", "option", board))] * picks
    task = f"Say hello {number} on {board.title()}"
    return browse(task, *steps, button(form, "Create post"), end="/posts")


BY_THE_BOARDS = ("/", "Boards"), ("/boards", None)


def test_a_choice_on_a_form_is_told_with_the_way_around_it():
    runs = [post(0, *BY_THE_BOARDS), post(1, *BY_THE_BOARDS), *map(post, range(2, 10))]
    runs += [post(number, picks=True) for number in range(12, 15)]
    assert 'own page, choose the board in "Pick one", as some runs did' in repr(induce(runs))


def test_the_steps_to_a_form_come_with_its_address():
    (draft,) = induce(post(number, *BY_THE_BOARDS) for number in range(4))
    assert "Opening `/new/{board}` directly may save the first steps." in draft.body


def test_a_field_with_no_label_is_told_by_its_name_in_the_address():
    def find(thing):
        packed = b64encode(f"size=9&product={thing}".encode()).decode()
        steps = link("/", "Notes"), field("/notes", "", thing), button("/notes", "Search")
        return browse(f"Find the notes about {thing}", *steps, end=f"/notes/{packed}/")

    assert "into the field that the site calls `product`" in repr(induce(map(find, THINGS)))


def test_runs_that_added_to_the_tasks_name_are_told():
    def find(thing, added):
        steps = field("/", "Search", f"{thing} street{added}"), button("/", "Go")
        return browse(f"Locate {thing} street", *steps, end="/map")

    written = repr(induce(find(thing, ", leeds") for thing in THINGS))
    assert "more exact than the task had it" in written and "leeds" not in written
    assert "more exact" not in repr(induce(find(thing, "") for thing in THINGS))
