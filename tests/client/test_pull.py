import os
import shutil
import subprocess
import sys
from pathlib import Path

import httpx
import pytest

import skillyard
from skillyard import Client, File
from skillyard._digest import digest_of
from skillyard._files import manifest_of, pack
from skillyard._local import install
from tests.client.support import edited, read_tree, skill_md, write_tree
from tests.support.server import ADMIN_TOKEN

FILES = [
    {"path": "bin/go.sh", "content": "echo hi\n", "executable": True},
    {"path": "notes/été.md", "content": "Warm."},
]
HELLO = Path("hello")


@pytest.fixture
def pulled(run, admin):
    """Version 1 is in ./hello, and version 2 is served."""
    admin.serve(files=FILES)
    run("pull", "hello")
    admin.serve(body="Wave.")


@pytest.mark.parametrize("command", [("pull", "hello", "-o", ".."), ("sync", "..", "hello")])
def test_a_skill_is_updated_from_inside_its_folder(run, pulled, monkeypatch, command):
    folder = HELLO.resolve()
    monkeypatch.chdir(folder)
    run(*command)
    assert (folder / "SKILL.md").read_text().endswith("Wave.")
    assert not list(folder.parent.glob(".skillyard-*"))


def test_a_pulled_folder_is_the_version_and_nothing_else(run, admin, reader):
    admin.serve(files=FILES)
    assert run("pull", "hello", "-o", "a/b", "--json", token=reader.token).json["version"] == 1
    assert set(read_tree("a/b")) == {"hello/SKILL.md", "hello/bin/go.sh", "hello/notes/été.md"}
    assert os.access("a/b/hello/bin/go.sh", os.X_OK)
    assert not os.access("a/b/hello/SKILL.md", os.X_OK)
    assert "already" in run("pull", "hello", "-o", "a/b").out
    assert "Unchanged" in run("publish", "a/b/hello").out


def test_an_ascii_locale_changes_nothing(run, admin):
    admin.serve(files=FILES)
    locale = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    for command, expected in (("pull", b"Pulled"), ("publish", b"Unchanged"), ("show", b"notes/")):
        arguments = [sys.executable, "-m", "skillyard", command, "hello"]
        assert expected in subprocess.check_output(arguments, env=locale)
    assert "already" in run("pull", "hello").out


def test_an_unedited_pull_is_updated(run, pulled):
    write_tree(HELLO, {".DS_Store": "", "bin/__pycache__/a.pyc": ""})
    assert run("pull", "hello", "--json").json["action"] == "updated"
    assert list(read_tree(".")) == ["hello/SKILL.md"]
    assert "Wave." in (HELLO / "SKILL.md").read_text()


def test_it_is_updated_on_a_machine_that_did_not_pull_it(run, pulled, tmp_path):
    shutil.rmtree(tmp_path / "state")
    assert "Updated" in run("pull", "hello").out


def test_it_is_updated_once_its_version_is_quarantined(run, pulled, reader):
    run("review", "quarantine", "hello@1")
    assert "Updated" in run("pull", "hello", token=reader.token).out


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda: (HELLO / "SKILL.md").write_text("Mine."), "SKILL.md (edited)"),
        (lambda: (HELLO / "bin/go.sh").unlink(), "bin/go.sh (removed)"),
    ],
)
def test_local_changes_are_overwritten_only_by_force(run, pulled, change, named):
    change()
    before = read_tree(".")
    assert named in run("pull", "hello", exits=5).err
    assert read_tree(".") == before
    run("pull", "hello", "--force")
    assert list(read_tree(".")) == ["hello/SKILL.md"]


@pytest.mark.parametrize("options", [(), ("--force",)])
def test_added_files_stay_through_an_update(run, pulled, options):
    mine = {"bin/mine.txt": b"Mine.", ".git/HEAD": b"ref"}
    write_tree(
        HELLO, mine | {"SKILL.md": (HELLO / "SKILL.md").read_bytes().replace(b"\n", b"\r\n")}
    )
    assert "Updated" in run("pull", "hello", *options).out
    assert read_tree(HELLO).keys() == {"SKILL.md", *mine}


@pytest.mark.parametrize("edit", [False, True])
def test_added_files_stay_in_a_folder_that_was_pulled_elsewhere(run, pulled, edit):
    clone = shutil.copytree(HELLO, Path("clone/hello"))
    write_tree(clone, {".env": "A=1"} | ({"SKILL.md": "Mine."} if edit else {}))
    if edit:
        run("pull", "hello", "-o", "clone", exits=5)
    run("pull", "hello", "-o", "clone", *["--force"] * edit)
    assert read_tree(clone).keys() == {"SKILL.md", ".env"}
    assert (clone / "SKILL.md").read_text().endswith("Wave.")


def test_another_namespaces_skill_of_that_name_is_not_replaced(run, pulled, server, admin):
    server.namespace("team")
    admin.serve(namespace="team", body="Bow.")
    assert "not a version of team/hello" in run("pull", "team/hello", exits=5).err


def test_force_replaces_a_link_and_spares_its_target(run, admin):
    admin.serve()
    HELLO.symlink_to(write_tree("mine", {"SKILL.md": "Mine."}))
    run("pull", "hello", exits=5)
    run("pull", "hello", "--force")
    assert not HELLO.is_symlink()
    assert read_tree("mine") == {"SKILL.md": b"Mine."}


def test_a_yanked_version_comes_with_a_warning(run, pulled):
    run("review", "yank", "hello@1")
    assert "yanked" in run("pull", "hello@1").err


@pytest.mark.parametrize("failing", ["write", "rename"])
def test_a_failed_install_leaves_the_earlier_folder(run, pulled, monkeypatch, failing):
    def full_disk(*_):
        raise OSError(28, "No space left on device")

    rename = Path.rename
    if failing == "write":
        monkeypatch.setattr(install, "_write", full_disk)
    else:
        monkeypatch.setattr(
            Path, "rename", lambda path, to: (full_disk if path.name == "new" else rename)(path, to)
        )
    before = read_tree(".")
    assert "No space left" in run("pull", "hello", exits=1).err
    assert read_tree(".") == before
    assert list(Path().iterdir()) == [HELLO]


def test_an_edit_made_during_the_download_is_kept(pulled, gateway):
    def edit_meanwhile(seen, forward):
        if seen.path.endswith("/archive"):
            (HELLO / "SKILL.md").write_text("Mine.")
        return forward()

    gateway.intercept = edit_meanwhile
    with Client(gateway.url, ADMIN_TOKEN) as client, pytest.raises(skillyard.LocalChanges):
        client.pull("hello")
    assert (HELLO / "SKILL.md").read_text() == "Mine."


def test_content_that_does_not_match_the_digest_is_not_written(run, admin, gateway, monkeypatch):
    admin.upload(skill_md())
    monkeypatch.setenv("SKILLYARD_URL", gateway.url)
    changed = File("SKILL.md", skill_md(body="Say hullo.").encode())
    executable = File("SKILL.md", skill_md().encode(), executable=True)
    for archive in (pack([changed]), pack([executable]), b"not a zip"):
        gateway.intercept = lambda seen, forward, archive=archive: (
            httpx.Response(200, content=archive) if seen.path.endswith("/archive") else forward()
        )
        assert run("pull", "hello@1", "--json", exits=8).json["error"]["code"] == "digest_mismatch"
    assert not list(Path().iterdir())


def test_unsafe_paths_are_refused_even_with_a_matching_digest(admin, gateway, tmp_path):
    admin.serve()
    with Client(gateway.url, ADMIN_TOKEN) as client:
        for path in ("../out", str(tmp_path / "out"), "a\\..\\out", ".git/config", "skill.MD"):
            files = [File("SKILL.md", b""), File(path, b"x")]
            gateway.intercept = lambda seen, forward, files=files: (
                httpx.Response(200, content=pack(files))
                if seen.path.endswith("/archive")
                else edited(forward(), digest=digest_of(manifest_of(files)))
            )
            with pytest.raises(skillyard.IntegrityError, match="not safe"):
                client.pull("hello")
        for name in ("..", "other"):
            gateway.intercept = lambda seen, forward, name=name: edited(forward(), name=name)
            with pytest.raises(skillyard.IntegrityError):
                client.pull("hello")
    assert not list(Path().iterdir())
