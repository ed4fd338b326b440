"""Who a person is, what their groups give, and what ends it."""

import html
import re

from tests.support.server import ok, problem
from tests.support.sso import collect, decide, log_in, replica, start_login
from tests.web.console.support import shown, sign_in, submit

ANN = "ann@example.com"
SEARCH = {"q": "greet someone"}


def rights(server, name):
    (person,) = server.admin.items("/v1/people", q=name)
    return person["role"], person["namespaces"]


def make_feed(visitor, namespace="default"):
    page = submit(visitor, "/feeds", namespace=namespace)
    return re.search(r"/feeds/\w+/skyfeed_[\w-]+", page.text)[0]


def works(server, feed):
    return server.admin.get(f"{feed}/.well-known/agent-skills/index.json").is_success


def is_signed_in(visitor):
    return visitor.get("/console/login").status_code == 200


def test_a_person_is_their_issuer_and_subject(sso, provider):
    by_hand = sso.user("admin", ANN)
    first = log_in(sso, provider.sign_in(sso, "ann", "developers", name="Ann"))
    twin = log_in(sso, provider.sign_in(sso, "twin", "developers", name="Ann", email=ANN))
    ok(first.put("/v1/episodes/default/mine", json={"task": "Do it."}))
    renamed = log_in(sso, provider.sign_in(sso, "ann", "developers", email="ng@example.com"))

    names = [user.read("/v1/whoami")["name"] for user in (by_hand, first, twin, renamed)]
    assert names == [ANN, f"{ANN} (2)", f"{ANN} (3)", f"{ANN} (2)"]
    ok(renamed.get("/v1/episodes/default/mine"))
    assert twin.get("/v1/episodes/default/mine").is_client_error
    assert [one["subject"] for one in sso.admin.items("/v1/people", q="NG@")] == ["ann"]
    taking_over = {"name": f"{ANN} (2)", "role": "agent"}
    problem(sso.admin.post("/v1/tokens", json=taking_over), 409, "name_of_person")

    claims = {"email_verified": False, "preferred_username": "skillyard-restore\u202e"}
    unverified = log_in(sso, provider.sign_in(sso, "ceo", "developers", **claims))
    assert unverified.read("/v1/whoami")["name"] == "skillyard-restore@localhost"


def test_groups_never_combine_into_more_than_each_gives(provider, start_server):
    rules = "a=reviewer:a; b=agent:b; c=reader:c; later=reviewer:later; root=admin"
    server = provider.register(start_server, oidc_groups=rules)
    for name in "abc":
        server.namespace(name)
    for number, (groups, in_console, on_machine) in enumerate(
        (
            (["a", "b", "c"], ("reviewer", ["a"]), ("agent", ["a", "b"])),
            (["c", "later"], ("reader", ["c"]), ("reader", ["c"])),
            (["root", "c"], ("admin", None), ("agent", ["a", "b", "c", "default"])),
        )
    ):
        me = log_in(server, provider.sign_in(server, f"p{number}", *groups)).read("/v1/whoami")
        assert rights(server, me["name"]) == in_console
        assert (me["role"], me["namespaces"]) == on_machine

    reading = log_in(server, provider.sign_in(server, "promoted", "c"))
    provider.sign_in(server, "promoted", "b", "c")
    assert reading.read("/v1/whoami")["namespaces"] == ["c"]

    for groups, said in (([], "named no group"), (["sales"], "'sales'"), (["later"], "not exist")):
        provider.add("nobody", *groups)
        visitor, reply = provider.try_sign_in(server, "nobody")
        assert said in html.unescape(shown(reply, 403))
        assert not is_signed_in(visitor)


def test_a_removed_group_narrows_and_then_ends_what_a_person_holds(provider, start_server):
    server = provider.register(start_server, oidc_groups="a=reviewer; b=reviewer:b")
    server.namespace("b")
    earlier = provider.sign_in(server, "ann", "a")
    narrow, kept = log_in(server, earlier), make_feed(earlier)
    provider.sign_in(server, "ann", "a", "b")
    wide, lost = log_in(server, earlier), make_feed(earlier, "b")
    ok(wide.post("/v1/search", json=SEARCH))

    provider.sign_in(server, "ann", "a")
    assert "skillyard login" in problem(wide.post("/v1/search", json=SEARCH), 401)["detail"]
    ok(narrow.get("/v1/whoami"))
    assert (works(server, kept), works(server, lost)) == (True, False)
    assert is_signed_in(earlier)
    assert earlier.get("/console/skills?namespace=b").status_code == 404

    provider.add("ann")
    assert provider.try_sign_in(server, "ann")[1].status_code == 403
    problem(narrow.get("/v1/whoami"), 401)
    assert not is_signed_in(earlier)
    provider.sign_in(server, "ann", "a", "b")
    assert not works(server, kept)


def test_a_faulty_setting_pauses_what_people_hold_and_ends_nothing(sso, provider, start_server):
    ann = provider.sign_in(sso, "ann", "leads")
    feed, machine = make_feed(ann), log_in(sso, ann)

    def held_on(server):
        browser = server.connect(None)
        browser.cookies.update(dict(ann.cookies))
        search = server.connect(machine.token).get("/v1/search", params=SEARCH)
        (listed,) = server.admin.items("/v1/feeds")
        assert listed["active"] == works(server, feed)
        return browser.get("/console/review").is_success, search.is_success, listed["active"]

    no_provider = {"oidc_issuer": None, "oidc_client_id": None, "oidc_client_secret": None}
    for change, role in (
        ({"oidc_issuer": "https://another.example.com"}, None),
        (no_provider | {"oidc_groups": ""}, None),
        ({"oidc_groups": "leads=reviewer:defualt"}, None),
        ({"oidc_groups": "laeds=reviewer"}, None),
        ({"oidc_groups": "leads=agent"}, "agent"),
    ):
        faulty = replica(start_server, sso, **change)
        assert held_on(faulty) == (False, role == "agent", False), change
        assert rights(faulty, "ann")[0] == role
        if "oidc_issuer" not in change:
            provider.try_sign_in(faulty, "ann")  # It is the first thing that she would try.
        provider.sign_in(sso, "ann", "leads")
        assert held_on(sso) == (True, True, True), change


def test_a_rule_that_gave_too_much_stops_once_it_is_mended(sso, provider, start_server):
    faulty = replica(start_server, sso, oidc_groups="developers=admin")
    ann = provider.sign_in(faulty, "ann", "developers")
    feed, browser = make_feed(ann), sso.connect(None)
    browser.cookies.update(dict(ann.cookies))
    assert "token_paused" in browser.get("/console/tokens").headers["location"]
    assert not works(sso, feed)
    assert provider.sign_in(sso, "ann", "developers").get("/console/tokens").status_code == 403


def test_the_first_admin_is_told_how_to_map_groups(provider, start_server):
    server = provider.register(start_server, oidc_groups="")
    provider.add("ann", "staff")
    refusal = html.unescape(shown(provider.try_sign_in(server, "ann")[1], 403))
    assert "'staff'" in refusal and "platform=admin" in refusal
    assert "platform=admin" in shown(sign_in(server).get("/console/people"))


def test_disabling_ends_everything_at_once_and_for_good(sso, provider, start_server):
    other = replica(start_server, sso)
    ann, bo = provider.sign_in(sso, "ann", "platform"), provider.sign_in(sso, "bo", "leads")
    machine, feed, approved = log_in(sso, ann), make_feed(ann), start_login(sso)
    decide(ann, approved["code"])
    # Someone else holds a token of this name too, which would keep its feeds going.
    shared = sso.user("reviewer", "back-door")
    others_feed = ok(shared.post("/v1/feeds", json={}))["url"]
    page = submit(ann, "/tokens", name="back-door", role="admin")
    made = sso.connect(re.search(r"sky_[\w-]{43}", page.text)[0])
    made_with_it = ok(made.post("/v1/tokens", json={"name": "second", "role": "agent"}))
    users = (machine, made, sso.connect(made_with_it["token"]))
    feeds = (feed, ok(made.post("/v1/feeds", json={}))["url"])
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    for user in users:
        ok(user.post("/v1/search", json=SEARCH))
    assert all(works(sso, one) for one in feeds)

    disabled = ok(other.admin.post(f"/v1/people/{ANN}/disable"))
    assert {token["name"] for token in disabled["revoked_tokens"]} == {"back-door", "second"}
    assert "disabled your access" in shown(provider.try_sign_in(sso, "ann")[1], 403)
    ok(other.admin.post(f"/v1/people/{ANN}/enable"))
    provider.sign_in(sso, "ann", "platform")

    for user in users:
        problem(user.post("/v1/search", json=SEARCH), 401, "token_revoked")
        problem(user.post("/mcp", json=listing), 401)
    problem(collect(sso, approved), 403, "access_changed")
    assert not is_signed_in(ann) and is_signed_in(bo)
    assert not any(works(sso, one) for one in feeds) and works(sso, others_feed)
    (event,) = sso.admin.items("/v1/audit", action="person.disable")
    assert (event["actor"], event["detail"]["name"]) == ("admin", ANN)


def test_the_tokens_that_a_person_made_can_be_spared(sso, provider):
    ann = provider.sign_in(sso, "ann", "platform")
    page = submit(ann, "/tokens", name="build", role="agent")
    build = sso.connect(re.search(r"sky_[\w-]{43}", page.text)[0])
    assert {token["name"] for token in sso.admin.items("/v1/tokens")} == {"admin", "build"}
    # The provider may be down, so a person does not count as another way in.
    own = sso.admin.read("/v1/whoami")["id"]
    problem(sso.admin.delete(f"/v1/tokens/{own}?allow_last_admin=false"), 409, "last_admin_token")

    spared = ok(sso.admin.post(f"/v1/people/{ANN}/disable", json={"keep_issued_tokens": True}))
    assert ([one["name"] for one in spared["issued_tokens"]], spared["role"]) == (["build"], None)
    ok(build.get("/v1/whoami"))
    ok(sso.admin.post(f"/v1/people/{ANN}/disable"))
    problem(build.get("/v1/whoami"), 401)
    problem(sso.admin.post("/v1/people/admin/disable"), 404, "person_not_found")
