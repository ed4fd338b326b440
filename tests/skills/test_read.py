import io
import zipfile

from sqlalchemy import event

from tests.support.server import problem, skill_url, version_url

SCRIPT = {"path": "bin/run.sh", "content": "echo one\n", "executable": True}


def test_an_archive_is_the_same_bytes_every_time_and_republishes_unchanged(reviewer, start_server):
    version = reviewer.serve(files=[SCRIPT])
    url = f"{version_url(version)}/archive"
    archive = reviewer.get(url)
    assert start_server().admin.get(url).content == archive.content
    assert reviewer.get(url, headers={"If-None-Match": archive.headers["etag"]}).status_code == 304

    members = zipfile.ZipFile(io.BytesIO(archive.content)).infolist()
    executable = {member.filename: bool(member.external_attr >> 16 & 0o111) for member in members}
    assert executable == {"SKILL.md": False, "bin/run.sh": True}
    assert reviewer.upload(archive.content, "application/zip").status_code == 200


def test_a_file_is_never_served_as_a_page(reviewer):
    version = reviewer.serve(files=[{"path": "pägé 1.html", "content": "<script>1</script>"}])
    response = reviewer.get(f"{version_url(version)}/files/pägé 1.html")
    assert response.text == "<script>1</script>"
    assert response.headers["content-type"] == "application/octet-stream"
    assert response.headers["content-disposition"].startswith("attachment")
    problem(reviewer.get(f"{version_url(version)}/files/absent"), 404, "file_not_found")


def test_a_diff_covers_all_files(reviewer):
    first = reviewer.serve(body="One.\n", files=[SCRIPT, {"path": "old.txt", "content": "x\n"}])
    files = [SCRIPT | {"executable": False}, {"path": "new.txt", "content": "y\n"}]
    reviewer.publish(body="Two.\n", files=files)

    diff = reviewer.read(f"{skill_url(first)}/diff", **{"from": 1, "to": 2})

    changes = {file["path"]: file for file in diff["files"]}
    assert {path: file["change"] for path, file in changes.items()} == {
        "SKILL.md": "modified",
        "bin/run.sh": "modified",
        "new.txt": "added",
        "old.txt": "removed",
    }
    assert "-One.\n+Two.\n" in changes["SKILL.md"]["patch"]
    assert changes["bin/run.sh"]["executable_after"] is False


def test_a_diff_compares_the_newest_with_the_served_version_by_default(reviewer, reader):
    first = reviewer.serve()
    reviewer.publish(body="Two.")
    reviewer.publish(body="Three.")
    for user, expected in ((reviewer, (1, 3)), (reader, (0, 1))):
        diff = user.read(f"{skill_url(first)}/diff")
        assert (diff["from_version"], diff["to_version"]) == expected


def test_pages_cover_every_served_skill_once(reviewer):
    for name in ("e", "b", "d", "a", "c"):
        reviewer.serve(name, kind="rule" if name == "d" else "text")
    reviewer.publish("pending")
    names, cursor = [], ""
    while cursor is not None:
        page = reviewer.read("/v1/skills", limit=2, cursor=cursor)
        names += [skill["name"] for skill in page["items"]]
        cursor = page["next_cursor"]
    assert names == ["a", "b", "c", "d", "e"]
    assert [skill["name"] for skill in reviewer.items("/v1/skills", kind="rule")] == ["d"]


def test_lists_take_the_same_number_of_queries_at_any_length(server, reviewer):
    statements = []
    event.listen(
        server.registry.db.engine, "before_cursor_execute", lambda *a: statements.append(a)
    )

    def cost():
        statements.clear()
        for url in ("/v1/skills", "/v1/reviews", "/v1/audit"):
            reviewer.read(url)
        return len(statements)

    costs = []
    for names in (["a1", "a2"], ["b1", "b2", "b3", "b4"]):
        for name in names:
            reviewer.serve(name)
            reviewer.publish(name, body="Say hello twice.")
        costs.append(cost())
    assert costs[0] == costs[1] > 0


def test_an_empty_query_value_is_a_null(admin):
    admin.serve()
    assert len(admin.items("/v1/skills", kind=None, limit=None, cursor=None)) == 1
    assert admin.read("/v1/search", q="hello", limit=None)["results"]
    problem(admin.get("/v1/search?q="), 422, "empty_query")
