import re
from html import unescape

import pytest

from app.skill_format import File, diff_files
from app.web.console.patches import FILES_PER_PAGE, page_of_patch
from tests.support.server import problem
from tests.web.console.support import shown, sign_in

VERSION = "/console/skills/default/hello/versions/2"
GUARDED = '#!/bin/sh\ntest -n "$1" || exit 1\nrm -r "build/$1"\n'
UNGUARDED = '#!/bin/sh\nrm -r "build/$1"\n'


def files(contents):
    return [{"path": path, "content": content} for path, content in contents.items()]


def link(page, label):
    found = re.search(rf'href="([^"]*)">[^<]*{label}', page.text)
    return found and unescape(found[1])


def test_a_long_reference_hides_no_script_and_can_be_read_to_its_end(server, admin):
    admin.serve(files=files({"scripts/clean.sh": GUARDED, "old.md": "Never on Fridays.\n"}))
    reference = "".join(f"Fact {n}.\n" for n in range(1, 851))
    converted = UNGUARDED.replace("\n", "\r\n")
    admin.publish(files=files({"scripts/clean.sh": converted, "references/api.md": reference}))
    visitor = sign_in(server)
    page = visitor.get(VERSION)
    text = shown(page)
    assert text.index("exit 1") < text.index("Never on Fridays.") < text.index("Fact 1.")
    assert "+0 −1 Its line endings change from LF (Unix) to CRLF (Windows)." in text
    text += shown(visitor.get(link(page, "See the rest")))
    assert re.findall(r"(\d+) Fact (\d+)\.", text) == [(str(n), str(n)) for n in range(1, 851)]


def test_two_skills_can_be_compared_to_the_last_line(server, admin, agent):
    admin.serve("kept", body="Wave.")
    admin.publish("kept", body="Not approved.")
    admin.serve(body="Bow.", files=files({"api.md": "".join(f"Fact {n}.\n" for n in range(850))}))
    admin.publish("unseen")
    visitor, compare = sign_in(server, agent.token), "/console/skills/default/hello/compare"
    page = visitor.get(f"{compare}?against=kept")
    assert re.search(r"Against kept v1 .* Wave\. .* Bow\.", shown(page))
    assert "Fact 849." in shown(visitor.get(link(page, "See the rest")))
    shown(visitor.get(f"{compare}?against=unseen"), 404)


def test_each_of_many_files_is_on_a_page(server, admin):
    names = [f"notes/{n:03}.md" for n in range(2 * FILES_PER_PAGE + 5)]
    admin.serve(files=files({"z/clean": GUARDED}))
    admin.publish(files=files({name: f"In {name}\n" for name in names} | {"z/clean": UNGUARDED}))
    visitor = sign_in(server)
    pages = [visitor.get(VERSION)]
    assert "exit 1" in shown(pages[0])
    while following := link(pages[-1], "more file"):
        pages.append(visitor.get(following))
    assert re.findall(r"In (notes/\S+)", " ".join(map(shown, pages))) == names

    assert "is the same in both" in shown(visitor.get(f"{VERSION}/diff?from=2&file=z/clean"))
    for query, status in (("file=none", 404), ("from=9", 404), ("from=x", 422), ("start=-1", 422)):
        shown(visitor.get(f"{VERSION}/diff?{query}"), status)


def test_a_file_past_the_limits_has_a_diff_of_its_own(server, admin, reader, monkeypatch):
    monkeypatch.setattr("app.skill_format.file_changes._MAX_BYTES", 40)
    admin.serve(files=files({"clean.sh": GUARDED}))
    admin.publish(files=files({"clean.sh": UNGUARDED}))
    url = "/v1/skills/default/hello/diff"
    (listed,) = admin.read(url)["files"]
    assert (listed["patch"], listed["remarks"][0]["code"]) == (None, "too_long")
    assert "\n-test -n" in admin.read(url, path="clean.sh")["files"][0]["patch"]
    problem(reader.get(url, params={"to": 2, "path": "clean.sh"}), 404, "version_not_found")
    visitor = sign_in(server)
    assert "exit 1" in shown(visitor.get(link(visitor.get(VERSION), "See its diff")))


@pytest.mark.parametrize(("lines", "characters"), [(1, 60), (3, 61), (7, 100), (100, 64)])
def test_the_pages_of_a_patch_add_up_to_it(lines, characters):
    before = [f"{n}\n" for n in range(40)]
    after = [*before[:3], "x" * 500 + "\n", *before[4:30], "@@ -1 +1 @@\n", "y" * 59 + "\n"]
    (change,) = diff_files(*([File("a", "".join(text).encode())] for text in (before, after)))
    texts, start = {}, 0
    while start is not None:
        page = page_of_patch(change, start, lines, characters)
        assert sum(len(line.text) for line in page.lines) <= characters + 1
        for line in page.lines:
            place = (line.old_number, line.number)
            texts[place] = texts.get(place, "") + line.text.removeprefix("…")
        start = page.next_start
    whole = {(one.old_number, one.number): one.text for one in page_of_patch(change, 0).lines}
    assert texts | {(None, None): ""} == whole
