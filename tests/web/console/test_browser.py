"""The console in a real browser."""

from playwright.sync_api import expect

from tests.support.server import ADMIN_TOKEN, ok
from tests.web.console.support import ADD_DRAWS, press


def test_reviewing_by_keyboard_then_a_conflict_then_a_rollback(
    open_console, admin, agent, reviewer
):
    admin.decide(agent.publish("greet", body="Say hello."))
    agent.publish("greet", body="Say goodbye.")
    for name in ("one", "two", "three"):
        agent.publish(name)
    page = open_console(reviewer.token)
    rival = open_console(ADMIN_TOKEN, "/skills/default/greet/versions/2")

    press(page, "j", "Enter")
    expect(page.locator(".removed")).to_contain_text("Say hello.")
    expect(page.locator(".added")).to_contain_text("Say goodbye.")
    page.keyboard.press("c")
    page.keyboard.type("a rare case")
    press(page, "Escape", "a", "Control+Enter")
    expect(page.get_by_role("status")).to_have_text(
        "Approved greet version 2. Version 2 of greet is served now."
    )
    expect(page.locator("h1")).to_have_text("one")
    assert admin.read("/v1/skills/default/greet")["reviews"][0]["comment"] == "a rare case"

    rival.get_by_label("Comment").fill("Too curt.")
    rival.get_by_role("button", name="Reject").click()
    for text in ("already approved", "reviewer decided first", "Too curt."):
        expect(rival.get_by_role("alert")).to_contain_text(text)

    page.goto("/console/review")
    press(page, "j", "x", "j", "j", "x", "r", "Control+Enter")
    expect(page.get_by_role("status")).to_contain_text(
        "Rejected 2 versions. No version of one is served now."
    )
    assert [item["name"] for item in admin.items("/v1/reviews")] == ["two"]

    page.goto("/console/skills/default/greet/versions")
    page.get_by_role("button", name="Roll back to this").click()
    page.get_by_role("alertdialog").get_by_role("button", name="Roll back to this").click()
    expect(page.get_by_role("status")).to_contain_text("Pinned version 1")
    assert agent.read("/v1/skills/default/greet")["version"] == 1


def test_long_names_fit_a_phone_and_right_to_left_text_reads_in_order(open_console, server, admin):
    namespace, text = "w" * 64, "مرحبا git بالعالم"
    server.namespace(namespace)
    admin.serve(namespace=namespace, description=text, body=text)
    ok(admin.put("/v1/episodes/default/run", json={"task": "Greet", "model": "m" * 200}))
    page = open_console(ADMIN_TOKEN)
    page.set_viewport_size({"width": 390, "height": 800})
    for path in ("/skills", "/episodes/default?id=run", f"/skills/{namespace}/hello"):
        page.goto(f"/console{path}")
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path
    starts_on_the_right = """(element) => {
        const [first, last] = [0, element.firstChild.length - 1].map((at) => {
            const letter = new Range();
            letter.setStart(element.firstChild, at);
            letter.setEnd(element.firstChild, at + 1);
            return letter.getBoundingClientRect().left;
        });
        return first > last;
    }"""
    places = page.get_by_text(text).all()
    assert [place.evaluate(starts_on_the_right) for place in places] == [True, True]


def test_sign_in_roles_and_hostile_text(open_console, admin, agent, reader):
    attack = "<img src=x onerror=document.title='owned'><script>document.title='owned'</script>"
    body = (
        f"{attack}\n\n<!-- a comment -->\n\nsplit\u200bword [go](javascript:alert(1)) "
        f"![pixel](http://127.0.0.1:1/pixel.png) {'long' * 200}"
    )
    admin.decide(agent.publish("hostile", attack, body))
    ok(agent.put("/v1/episodes/default/run", json={"task": attack, "steps": [{"action": attack}]}))
    report = {"outcome": "success", "note": attack, "model": attack}
    ok(agent.post("/v1/skills/default/hostile/experiences", json=report))

    page = open_console("sky_wrong")
    expect(page.get_by_role("alert")).to_contain_text("does not know this token")
    page.get_by_label("Token").fill(ADMIN_TOKEN)
    press(page, "Enter")
    assert page.evaluate("document.cookie") == ""
    page.set_viewport_size({"width": 390, "height": 800})
    skill = "/skills/default/hostile"
    for path in ("/episodes/default?id=run", f"{skill}/experience", f"{skill}/versions/1"):
        page.goto(f"/console{path}")
        expect(page.locator("main")).to_contain_text("<img src=x")
        expect(page.locator("main img, main script, a[href^=javascript]")).to_have_count(0)
        assert page.title() != "owned"
        assert page.evaluate("document.documentElement.scrollWidth") == 390
    expect(page.locator(".prose mark")).to_have_text(["<!-- a comment -->", "U+200B"])

    page = open_console(reader.token, f"{skill}/versions")
    expect(page.locator(".sidebar nav a")).to_have_text(
        ["Skills", "Usage", "Search", "Get started"]
    )
    expect(page.locator("main button")).to_have_count(0)
    assert page.goto("/console/review").status == 403
    ok(admin.delete(f"/v1/tokens/{reader.read('/v1/whoami')['id']}"))
    page.goto("/console/skills")
    expect(page.get_by_role("alert")).to_contain_text("revoked")


def test_the_largest_loss_stays_on_one_line(server, admin, open_console):
    admin.serve()
    server.start_traffic()
    server.sql(ADD_DRAWS, 1, False, True, 40, 1)
    server.sql("UPDATE trials SET verdict = 'hurts'")
    figure = open_console(ADMIN_TOKEN, "/health").locator(".effect > strong")
    expect(figure).to_have_text("\N{MINUS SIGN}100")
    assert figure.evaluate("e => e.scrollWidth <= e.clientWidth && e.clientHeight < 30")
