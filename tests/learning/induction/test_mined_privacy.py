"""Private values, planted wherever a mined skill quotes from, in one person's episodes."""

import json

import pytest

from tests.learning.induction import test_coding as coding
from tests.learning.induction.mined import induce
from tests.learning.induction.runs import call, ui
from tests.learning.induction.sessions import session, shell
from tests.learning.induction.test_mined_guidance import browse, button, field, link

# The first has only words that everybody's task has too.
SECRETS = ("money order back", "kovacs", "vault.corp.example", "zq-48213", "1250.75")
WISHES = ("soon", "today", "again", "quietly")

each_secret = pytest.mark.parametrize("secret", SECRETS)
in_one_or_several = pytest.mark.parametrize("count", [1, 4])


def task_of(number, count):
    """The first `count` tasks are one person's."""
    who = "mei" if number < count else f"p{number}"
    return f"Send money back for an order of {who}@x.org {WISHES[number % 4]}"


def written(runs):
    return repr([*induce(runs), *induce(runs, "text")]).lower()


@each_secret
@in_one_or_several
def test_nothing_leaks_from_a_tools_errors_choices_or_results(secret, count):
    def refund(number):
        is_hers, order = number < count, f"W{number}7001"
        home = {"street": f"elm {number}1", "zip": f"z-{number}2"}
        found = {"order": order, "state": secret if is_hers else "open"}
        found[secret if is_hers else "home"] = home
        errors = [f"{secret} is not right", f"{secret} is locked"] if is_hers else []
        steps = [
            call("get_user", json.dumps(found), user=f"u{number}001"),
            *(call(tool, f"Error: {e}") for e in errors for tool in ("refund_order", "unlock")),
            call("refund_order", order=order, way=secret if is_hers else "card", **home),
        ]
        return {"task": f"{task_of(number, count)} to elm {number}9", "steps": steps}

    text = written([*map(refund, range(count + 3))])
    assert "refund_order" in text and secret not in text


@each_secret
@in_one_or_several
def test_nothing_leaks_from_addresses_rows_menus_or_fields(secret, count):
    part = secret.replace(" ", "_")

    def runs(number):
        own = part if number < count else f"team{'abcdefgh'[number]}"
        label, task = own.replace("_", " "), task_of(number, count)
        pick = "/find", ui("select", "combobox", "Account", value=own)
        search = field("/find", "Search", f"lamp {number}"), pick, button("/find", "Apply filter")
        yield browse(task, *search, end=f"/found?q=lamp+{number}&account={own}&{own}=asc")
        record = f"/{own}/{number}"
        yield browse(task, link("/all", "View"), button(record, "Cancel it"), end=record)
        yield browse(task, link("/", "Accounts"), link("/", label), end=f"/accounts/{own}")
        form = field("/new", f"Note for {label}", "x"), field("/new", "Title", f"t{number}")
        yield browse(task, *form, button("/new", "Create note"), end="/notes")

    for people in (count, count + 3):
        text = written([run for number in range(people) for run in runs(number)])
        assert secret not in text and part not in text
    assert "create note" in text


@each_secret
def test_a_word_that_one_persons_commands_share_is_a_variable(secret):
    def unlock(number):
        steps = [{"action": f"unlock {secret}"}, {"action": f"mail t{number} {secret}"}]
        steps.append(call("notify", action=secret))
        return {"task": task_of(number, 4), "steps": steps}

    text = written([*map(unlock, range(4))])
    assert "unlock {" in text and secret not in text


@each_secret
@in_one_or_several
def test_nothing_leaks_from_a_sessions_errors_or_settings(secret, count):
    said = f"the login as {secret} was refused"
    hers = session(
        shell("go test ./...", "\n".join(f"a_test.go:{line}: {said}" for line in (4, 9))),
        f"LOGIN='{secret}' go test ./...",
        shell("make test", said),
        "make setup",
        "make test",
        shell("make lint", f"a.go:1:2: {said} (misspell)"),
    )
    finding = shell("make lint", "a.go:1:2: bad (misspell)")
    theirs = session("go test ./...", "make setup", "make test", finding, "make lint")
    text = repr(coding.induce([hers | {"owner": 2}] * count + [theirs] * 3))
    assert "LOGIN=…" in text and "misspell" in text and secret not in text
