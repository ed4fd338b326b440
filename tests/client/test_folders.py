"""Skill folders as people keep them, read without a server."""

import subprocess
from pathlib import Path

import pytest

from skillyard import InvalidInput
from skillyard._local.bundles import read_bundle
from skillyard._local.uploads import read_upload
from skillyard._sources.paths import Sources, holds_skills
from tests.client.support import skill_md, write_tree


def git(*arguments):
    subprocess.run(["git", "-C", "repo", *arguments], check=True, capture_output=True)


def repository(files):
    write_tree("repo", files)
    git("init")


def bundled(folder):
    bundle = read_bundle(Path(folder))
    said = "\n".join(f"{warning.code}: {warning.message}" for warning in bundle.warnings)
    return {file.path: file.content.decode() for file in bundle.files}, said


def names(*paths, kept=None):
    kept = {Path(path).resolve(): name for path, name in (kept or {}).items()}
    sources = Sources([(path, Path(path)) for path in paths], None)
    sources.folders.keep_names(kept)
    return {item.source: item.likely_name for item in sources}


def test_secrets_dependencies_and_litter_stay_out_with_no_git():
    named = [".env", ".envrc", "a/.env.local", "prod.env", "node_modules/a.js", "run.log"]
    litter = ["SKILL.md:Zone.Identifier", "Icon\r", "py/pyvenv.cfg"]
    kept = {"SKILL.md": skill_md(), ".env.example": "", ".gitignore": "\ufeff*.log\r\n!\r\n"}
    write_tree("s", kept | dict.fromkeys(named + litter, ""))
    Path("s/py/python").symlink_to("/usr/bin/env")
    files, said = bundled("s")
    assert files.keys() == kept.keys()
    assert all(name.removesuffix("a.js") in said for name in [*named, "py/"])


def test_ignore_rules_are_gits_own(tmp_path):
    write_tree(tmp_path, {"config/git/ignore": "*.local.json"})
    paths = [
        "a.log",
        "keep.log",
        "added.log",
        "out/a",
        "b/out",
        "c.tmp",
        "d.local.json",
        "top",
        ".env",
    ]
    rules = {".gitignore": "*.log\nout/\n/top\n", "skills/.gitignore": "!keep.log"}
    repository(rules | {f"skills/s/{path}": "" for path in [*paths, "SKILL.md"]})
    write_tree("repo", {".git/info/exclude": "*.tmp"})
    git("add", "--force", "skills/s/added.log", "skills/s/.env")
    assert set(bundled("repo/skills/s")[0]) == {"SKILL.md", "keep.log", "added.log", "b/out", "top"}


@pytest.mark.parametrize("rule", [".claude/", "*"])
def test_an_ignored_skill_is_sent_only_if_it_is_named(rule):
    inside = {"SKILL.md": skill_md(), "a/go.sh": "", "a.log": ""}
    repository(
        {".gitignore": f"{rule}\n*.log"} | {f".claude/skills/s/{k}": v for k, v in inside.items()}
    )
    with pytest.raises(InvalidInput, match=r"Git ignores repo/\.claude"):
        names("repo")
    assert holds_skills(Path("repo"))
    assert list(names("repo/.claude/skills")) == ["repo/.claude/skills/s"]
    assert set(bundled("repo/.claude/skills/s")[0]) == {"SKILL.md", "a/go.sh"}


def test_links_to_shared_files_arrive_working():
    body = (
        "[a](../../shared/a%20b.md#top) `../../shared/go.sh` [o](../flow/SKILL.md) [m](own/c.md)\n"
        "[gone](notes/gone.md) [site](https://example.com/x.md) [title](url) `[x](y.md)`"
    )
    shared = {"shared/a b.md": "[c](deep/c.md)", "shared/deep/c.md": "C", "shared/go.sh": "true"}
    repository(shared | {"skills/s/SKILL.md": body, "skills/flow/SKILL.md": skill_md("commit")})
    Path("repo/skills/s/own").symlink_to("../../shared/deep")
    files, said = bundled("repo/skills/s")
    assert files.pop("SKILL.md").startswith(
        "[a](_linked/shared/a%20b.md#top) `_linked/shared/go.sh` [o](../commit/SKILL.md) [m](own/c"
    )
    assert files == {
        "own/c.md": "C",
        "_linked/shared/a b.md": "[c](../../own/c.md)",
        "_linked/shared/go.sh": "true",
    }
    assert (said.count("link_mended"), said.count("link_dead")) == (3, 1)
    assert "SKILL.md:2: notes/gone.md leads nowhere" in said
    assert "gone.md" in read_upload(Path("repo/skills/s/SKILL.md")).warnings[-1].message


@pytest.mark.parametrize("target", [".env", "private/a.md", ".git/config", "alias", "../outside"])
def test_no_link_brings_in_what_is_private(target):
    write_tree(".", {"outside": "secret"})
    repository({".gitignore": "private/", ".env": "secret", "private/a.md": "secret"})
    write_tree("repo", {"s/SKILL.md": f"[a](../{target})"})
    Path("repo/alias").symlink_to(".env")
    files, said = bundled("repo/s")
    assert (list(files), "link_dead" in said) == (["SKILL.md"], True)
    Path("repo/s/link").symlink_to(f"../{target}")
    if target == "../outside":
        with pytest.raises(InvalidInput, match="out of the repository"):
            bundled("repo/s")
    else:
        assert list(bundled("repo/s")[0]) == ["SKILL.md"]


def test_links_that_git_checked_out_as_text_are_followed():
    repository({"s/SKILL.md": skill_md("s"), "shared/tone.md": "Warm.", ".env": "A=1"})
    links = {"s/tone.md": "../alias.md", "alias.md": "shared/tone.md", "s/all": "../shared"}
    links |= {"s/key": "../.env", "agent/s": "../s"}
    for link, target in links.items():
        Path("repo", link).parent.mkdir(exist_ok=True)
        Path("repo", link).symlink_to(target)
    git("add", *links)
    expected = bundled("repo/s"), names("repo/agent")
    assert expected[0][0].keys() == {"SKILL.md", "tone.md", "all/tone.md"}

    git("config", "core.symlinks", "false")
    for link in links:
        Path("repo", link).unlink()
    git("checkout", "--", ".")
    assert not Path("repo/s/tone.md").is_symlink()
    assert (bundled("repo/s"), names("repo/agent")) == expected


def test_line_endings_that_git_changed_are_sent_as_committed():
    own = {"SKILL.md": skill_md("s", "Run [it](../go.sh)."), "dos.txt": "a\r\n", "go.bat": "b\r\n"}
    shared = {"go.sh": "c\n", ".gitattributes": "*.bat text eol=crlf\n"}
    repository(shared | {f"s/{path}": text for path, text in own.items()})
    git("add", "--all")
    expected, _ = bundled("repo/s")
    assert (expected["dos.txt"], expected["go.bat"]) == ("a\r\n", "b\r\n")

    for path in ("go.sh", "s/SKILL.md"):
        Path("repo", path).unlink()
    git("-c", "core.autocrlf=true", "checkout", "--", ".")
    assert Path("repo/go.sh").read_bytes() == b"c\r\n"
    assert bundled("repo/s")[0] == expected


def test_a_home_folder_in_git_shares_nothing(monkeypatch):
    repository({"diary.md": "Dear diary", "s/SKILL.md": "[a](../diary.md)"})
    monkeypatch.setenv("HOME", str(Path("repo").resolve()))
    assert list(bundled("repo/s")[0]) == ["SKILL.md"]


def test_namesakes_get_names_that_last():
    def add(folder):
        write_tree("repo", {f"{folder}/SKILL.md": skill_md("setup", description=folder)})
        return f"repo/{folder}"

    mail, chat = add("plugins/mail/skills/setup"), add("plugins/chat/skills/setup")
    expected = {mail: "mail-setup", chat: "chat-setup"}
    assert names("repo") == names(mail, chat) == expected
    expected |= {add("plugins/bank/skills/setup"): "bank-setup", add("skills/setup-v2"): "setup-v2"}
    assert names("repo") == expected
    assert names("repo", kept={mail: "setup"}) == expected | {mail: "setup"}
    assert names("repo/plugins/chat") == {chat: "setup"}
    write_tree("repo", {"other/SKILL.md": skill_md("chat-setup")})
    assert len(set(names("repo").values())) == 5


def test_agents_copies_are_one_skill():
    agents = (".agents", ".claude", ".cursor")
    write_tree("repo", {".claude/withdrawn-skills/old/SKILL.md": skill_md("old")})
    write_tree("repo", {f"{a}/skills/tidy/SKILL.md": skill_md("tidy", f"Run {a}.") for a in agents})
    (item,) = Sources([("repo", Path("repo"))], None)
    assert (item.source, item.name) == ("repo/.claude/skills/tidy", None)
    assert [warning.code for warning in item.load().warnings] == ["copies_differ"] * 2


def test_a_skill_at_the_top_does_not_swallow_the_others():
    folders = {".": "index", "skills/tea": "tea", "examples/demo": "demo"}
    write_tree("repo", {f"{folder}/SKILL.md": skill_md(name) for folder, name in folders.items()})
    assert names("repo") == {"repo": "index", "repo/skills/tea": "tea"}
    (warning,) = next(iter(Sources([("repo", Path("repo"))], None))).load().warnings
    assert "bundled inside it: examples/demo." in warning.message
