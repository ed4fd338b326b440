import base64
import hashlib
import io
import tarfile
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pytest

from tests.support.server import codes, ok, problem, skill_url, version_url

SKILL_MD = b"---\nname: hello\ndescription: Greet someone by name.\n---\nSay hello.\n"
SCRIPT = b"#!/bin/sh\necho hello\n"


def zipped():
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("hello/SKILL.md", SKILL_MD)
        script = zipfile.ZipInfo("hello/run.sh")
        script.external_attr = 0o100755 << 16
        archive.writestr(script, SCRIPT)
        archive.writestr("hello/.DS_Store", b"junk")
    return buffer.getvalue()


def tarred():
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w:gz") as archive:
        for name, content, mode in (("./SKILL.md", SKILL_MD, 0o644), ("./run.sh", SCRIPT, 0o755)):
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), mode
            archive.addfile(member, io.BytesIO(content))
    return buffer.getvalue()


def test_json_fields_come_back_as_they_were_sent(agent):
    logo = base64.b64encode(b"\x89PNG\x00\xff").decode()
    response = agent.try_publish(
        description="Greet: politely, in 1.10 seconds",
        body="# Steps\n\n---\n\nSay 你好.",
        kind="rule",
        granularity="subtask",
        files=[{"path": "img/logo.png", "content": logo, "encoding": "base64"}],
    )
    assert response.status_code == 201
    published = response.json()
    assert (published["version"], published["status"]) == (1, "pending")
    stored = agent.read(version_url(published))
    assert stored["description"] == "Greet: politely, in 1.10 seconds"
    assert stored["body"] == "# Steps\n\n---\n\nSay 你好."
    assert (stored["kind"], stored["granularity"]) == ("rule", "subtask")
    assert stored["tests"] == {"state": "none"}
    assert agent.get(f"{version_url(published)}/files/img/logo.png").content == b"\x89PNG\x00\xff"


def test_optional_fields_may_be_null(agent):
    optional = dict.fromkeys(["namespace", "kind", "granularity", "files", "base_version"])
    published = agent.publish(name=None, description="Rotate a log file.", **optional)
    assert (published["namespace"], published["name"][:6]) == ("default", "rotate")


def test_a_valid_file_is_served_byte_for_byte(agent):
    sent = SKILL_MD.replace(b"\n", b"\r\n")
    published = ok(agent.upload(sent, "text/markdown; charset=utf-8"))
    assert published["warnings"] == []
    assert agent.get(f"{version_url(published)}/files/SKILL.md").content == sent


def test_a_repaired_file_keeps_its_original(agent):
    sent = SKILL_MD.decode().encode("utf-16")
    published = ok(agent.upload(sent))
    assert published["warnings"]
    assert agent.read(version_url(published))["repaired"]
    assert agent.get(f"{version_url(published)}/files/SKILL.md").content == SKILL_MD
    assert agent.get(f"{version_url(published)}/original").content == sent


def test_the_query_names_the_skill_and_its_namespace(server, admin):
    server.namespace("team")
    published = ok(admin.upload(SKILL_MD, name="greet", namespace="team"))
    assert (published["namespace"], published["name"]) == ("team", "greet")
    assert b"name: greet" in admin.get(f"{version_url(published)}/files/SKILL.md").content


def test_the_digest_is_over_the_manifest_and_not_the_packing(agent):
    manifest = (
        f"{hashlib.sha256(SKILL_MD).hexdigest()} - SKILL.md\n"
        f"{hashlib.sha256(SCRIPT).hexdigest()} x run.sh\n"
    )
    first = agent.upload(zipped(), "application/zip")
    again = agent.upload(tarred(), "application/gzip")
    assert (first.status_code, again.status_code) == (201, 200)
    assert first.json()["digest"] == f"sha256:{hashlib.sha256(manifest.encode()).hexdigest()}"
    assert (again.json()["version"], again.json()["created"]) == (1, False)


def test_going_back_to_older_content_is_a_new_version(agent):
    numbers = [agent.publish(body=body)["version"] for body in ("One.", "Two.", "One.")]
    assert numbers == [1, 2, 3]


def test_a_stale_base_version_is_refused(agent, reviewer):
    agent.publish(base_version=0)
    second = agent.publish(body="Two.", base_version=1)
    for base in (0, 1, 9):
        refusal = problem(agent.try_publish(body="Three.", base_version=base), 409)
        assert (refusal["code"], refusal["newest_version"]) == ("stale_base_version", 2)
    reviewer.decide(second, "reject")
    assert agent.publish(body="Three.", base_version=1)["version"] == 3


def test_a_refused_first_version_leaves_no_skill(server, agent):
    problem(agent.try_publish(base_version=3), 409)
    assert server.sql("SELECT count(*) FROM skills") == [(0,)]


def test_concurrent_publishes_get_consecutive_numbers(server, reviewer):
    server.configure(review="auto")
    with ThreadPoolExecutor(12) as pool:
        published = list(pool.map(lambda n: reviewer.publish(body=f"Body {n}."), range(12)))
    assert sorted(version["version"] for version in published) == list(range(1, 13))
    assert reviewer.read(skill_url(published[0]))["version"] == 12
    assert [result["version"] for result in reviewer.search("hello")] == [12]


def test_two_names_with_one_slug_stay_two_skills(agent):
    first, second = agent.publish("C++ Helper"), agent.publish("C# Helper")
    assert first["name"] != second["name"]
    for name, earlier in (("C++ Helper", first), ("C# Helper", second)):
        revised = agent.publish(name, body="Revised.")
        assert (revised["name"], revised["version"]) == (earlier["name"], 2)


def test_a_skill_keeps_its_typed_name_when_it_is_copied_to_another_namespace(server, admin):
    server.namespace("copy")
    for name in ("C++ Helper", "C# Helper", None):
        first = admin.publish(name)
        served_file = admin.get(f"{version_url(first)}/files/SKILL.md").content
        ok(admin.upload(served_file, namespace="copy"))
        revised = admin.publish(name, body="Revised.", namespace="copy")
        assert (revised["name"], revised["version"]) == (first["name"], 2)
        assert "name_shared" not in codes(revised["warnings"])


def test_an_exact_slug_joins_a_titled_skill_with_a_warning(agent):
    titled = agent.publish("Log Rotation")
    served_file = agent.get(f"{version_url(titled)}/files/SKILL.md").content
    assert ok(agent.upload(served_file + b"More."))["warnings"] == []
    assert codes(agent.publish("log-rotation")["warnings"]) == ["name_shared"]


def test_a_finding_gives_rule_file_and_line_and_hides_the_secret(agent):
    secret = "ghp_" + "r8Kd2LmQ9xWz4Tn7Vb1Yc6Hs3Jf5Ga0PeUiO"
    published = agent.publish(files=[{"path": "env.sh", "content": f"\nexport T={secret}\n"}])
    [finding] = published["findings"]
    assert (finding["file"], finding["line"], finding["blocking"]) == ("env.sh", 2, True)
    assert finding["rule"]
    assert secret not in str(published)


def test_near_duplicates_are_advice_that_can_be_dismissed(server, agent, reviewer):
    text = {
        "description": "Rotate and compress application log files before the disk fills up.",
        "body": "Configure logrotate with daily rotation, compression and a retention of 14 days.",
    }
    reviewer.serve("rotate-logs", **text)
    reviewer.serve("bake-bread", "Bake a sourdough loaf.", "Feed the starter the night before.")
    copy = agent.publish("rotate-log-files", **text)
    assert [other["name"] for other in copy["similar"]] == ["rotate-logs"]

    ok(agent.delete(f"{skill_url(copy)}/similar/rotate-logs"))
    text["body"] += " Reload afterwards."
    assert agent.publish("rotate-log-files", **text)["similar"] == []

    stranger = server.user("agent", "stranger").publish("log-rotation", **text)
    assert [other["name"] for other in stranger["similar"]] == ["rotate-logs"]


@pytest.mark.parametrize(
    "fields",
    [
        {"description": None},
        {"kind": "poem"},
        {"files": [{"path": "../escape", "content": ""}]},
        {"files": [{"path": "a", "content": "!!", "encoding": "base64"}]},
        {"files": [{"path": "a", "content": ""}, {"path": "A", "content": ""}]},
        {"descripton": "A typo."},
    ],
)
def test_bad_fields_store_nothing(server, agent, fields):
    problem(agent.try_publish(**fields), 422)
    assert server.sql("SELECT count(*) FROM skills") == [(0,)]


def test_a_reader_cannot_publish(reader):
    problem(reader.try_publish(), 403, "role_required")


@pytest.mark.parametrize("route", ["/v1/skills", "/v1/test-runs"])
def test_a_reader_is_refused_before_the_skill_is_unpacked(server, agent, reader, route):
    server.namespace("team")
    damaged_zip = {"content": b"PK", "headers": {"Content-Type": "application/zip"}}
    file = {"path": "a", "content": "?", "encoding": "base64"}
    damaged_file = {"json": {"description": "Greet.", "body": "Hello.", "files": [file]}}
    for sent, fault in ((damaged_zip, "invalid_archive"), (damaged_file, "invalid_file_content")):
        problem(agent.post(route, **sent), 422, fault)
        problem(reader.post(route, **sent), 403, "role_required")
        problem(reader.post(route, params={"namespace": "team"}, **sent), 404)
