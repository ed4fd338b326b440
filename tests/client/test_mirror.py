import subprocess
from pathlib import Path

import pytest

from skillyard import Conflict, NotFound
from tests.client.support import LEAK, skill_md, write_tree
from tests.web.console.support import shown, sign_in

TEXTS = {
    "hedge": "Trim a hedge.|Stretch a line along the top, and cut up to it with long strokes.",
    "lawn": "Mow a lawn.|Set the blade high in summer.\n\nRake.\n\nWater.\n\nRest for a week.",
    "pond": "Clean a pond.|Net the leaves before they sink, and rinse the filter in pond water.",
}


def text(topic, name=None, more=""):
    description, body = TEXTS[topic].split("|")
    return skill_md(name or topic, body + more, description)


def git(*arguments, folder="repo"):
    who = ("-c", "user.name=Test", "-c", "user.email=test@example.test")
    command = ["git", "-C", folder, *who, *map(str, arguments)]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


def commit(files=None):
    write_tree("repo", files or {})
    git("add", "--all")
    git("commit", "--message", "Change the skills")
    return git("rev-parse", "HEAD")


@pytest.fixture
def repo(home):
    write_tree("repo", {f"skills/{topic}/SKILL.md": text(topic) for topic in TEXTS})
    git("init", "--initial-branch", "main")
    commit()
    return Path("repo").resolve()


@pytest.fixture
def mirror(run, repo):
    def mirror(*options, source=None, **how):
        return run("import", source or repo.as_uri(), "--mirror", "--json", *options, **how).json

    return mirror


def changes(summary):
    return {change["name"]: (change["action"], change["status"]) for change in summary["changes"]}


def served(client):
    return {skill.name: skill.version for skill in client.list_skills()}


def test_a_repository_is_followed_through_an_edit_a_rename_a_deletion_and_a_revert(
    mirror, server, client, repo
):
    client.review(client.publish_markdown(skill_md("by-hand")), "approve")
    first = mirror("--approve")
    assert changes(first) == dict.fromkeys(TEXTS, ("add", "approved"))
    assert first["left_alone"] == {"by-hand": None}
    client.report("hedge", outcome="success", note="Oil the shears first.")

    edited = commit({"skills/hedge/SKILL.md": text("hedge", more=" Sweep up.")})
    assert changes(mirror("--dry-run")) == {"hedge": ("update", None)}
    assert served(client)["hedge"] == 1
    assert changes(mirror("--approve")) == {"hedge": ("update", "approved")}
    source = client.get_skill("hedge").source
    assert (source.repository, source.commit, source.path) == (str(repo), edited, "skills/hedge")
    for page in ("hedge", "hedge/versions/2"):
        said = shown(sign_in(server).get(f"/console/skills/default/{page}"))
        assert f"{repo} Path skills/hedge Commit {edited[:10]}" in said

    git("mv", "skills/hedge", "skills/topiary")
    renamed = commit({"skills/topiary/SKILL.md": text("hedge", "topiary", " Sweep it all up.")})
    assert changes(mirror("--approve")) == {"topiary": ("rename", "approved")}
    assert served(client) == {"by-hand": 1, "lawn": 1, "pond": 1, "topiary": 3}
    assert str(client.get_skill("hedge").ref) == "default/topiary@3"
    assert [v.name for v in client.list_versions("topiary")] == ["topiary", "hedge", "hedge"]
    assert [one.note for one in client.list_experiences("topiary")] == ["Oil the shears first."]
    assert client.search("trim a hedge").results[0].name == "topiary"

    git("rm", "-r", "skills/pond")
    deleted = commit()
    assert changes(mirror("--approve")) == {"pond": ("retire", "retired")}
    assert "pond" not in [*served(client), *(hit.name for hit in client.search("pond").results)]

    git("revert", "--no-edit", deleted, renamed)
    reverted = {"pond": ("restore", "approved"), "hedge": ("rename", "approved")}
    assert changes(mirror("--approve")) == reverted
    assert served(client) == {"by-hand": 1, "hedge": 4, "lawn": 1, "pond": 1}

    # A checkout, as CI makes it, is the same source as the URL.
    git("clone", "--depth=1", repo.as_uri(), "ci", folder=".")
    again = mirror("--approve", source="ci/skills")
    assert (again["changes"], again["unchanged"]) == ([], 3)
    assert changes(mirror("--ref", edited[:9], "--path", "skills")) == {}


def test_a_rename_waits_for_review_and_then_reaches_folders_and_feeds(mirror, run, client):
    mirror("--approve")
    run("sync", "./follows", "hedge")
    run("sync", "./locked", "hedge")
    feed = client.create_feed(skills=["hedge"])
    commit({"skills/hedge/SKILL.md": text("hedge", "topiary")})
    assert changes(mirror()) == {"topiary": ("rename", "pending")}
    assert served(client)["hedge"] == 1
    assert mirror()["still_pending"] == 1

    (waiting,) = client.list_pending()
    assert [warning.code for warning in client.get_skill(waiting).warnings] == ["renames_skill"]
    client.review(waiting, "approve")
    run("sync", "./follows")
    run("sync", "./locked", "--locked")
    assert [path.parent.name for path in Path("follows").glob("*/SKILL.md")] == ["topiary"]
    assert [path.parent.name for path in Path("locked").glob("*/SKILL.md")] == ["hedge"]
    assert [one.skills for one in client.list_feeds() if one.id == feed.id] == [["topiary"]]

    client.pin("topiary@1")
    assert served(client)["hedge"] == 1
    client.unpin("topiary")
    commit({"skills/new/SKILL.md": skill_md("hedge", "Hedge a bet.")})
    assert changes(mirror("--approve")) == {"hedge": ("add", "approved")}
    assert served(client) == {"hedge": 1, "lawn": 1, "pond": 1, "topiary": 2}


def test_a_doubtful_source_changes_nothing(mirror, client, repo):
    mirror("--approve")
    before = served(client)
    commit({"docs/README.md": "Nothing.", "skills/lawn/SKILL.md": text("lawn", more=" Edited.")})
    attempts = {
        ("--path", "docs"): "no_skills",
        ("--path", "../work"): "no_such_path",
        ("--ref", "absent"): "checkout_failed",
        ("--ref=--upload-pack=false",): "invalid_ref",
    }
    for options, code in attempts.items():
        assert mirror(*options, exits=6)["error"]["code"] == code
    git("sparse-checkout", "set", "skills/lawn", "skills/pond")
    assert "sparse" in mirror(source="repo", exits=6)["error"]["detail"]
    git("sparse-checkout", "disable")
    git("rm", "-r", "skills/hedge", "skills/pond")
    commit()
    assert mirror("--approve", exits=6)["error"]["code"] == "would_retire_most"
    assert served(client) == before and not list(client.list_pending())
    mirror("--approve", "--retire-most")
    assert served(client) == {"lawn": 2}


def test_a_skill_that_cannot_be_read_is_not_a_deleted_one(mirror, client, reader):
    mirror("--approve")
    git("mv", "skills/pond", "skills/pool")
    Path("repo/skills/pool/loop").symlink_to(".")
    commit(
        {
            "skills/hedge/SKILL.md": "",
            "skills/pool/SKILL.md": text("pond", "pool"),
            "skills/lawn/SKILL.md": text("lawn", more=f" {LEAK}"),
        }
    )
    check = mirror("--dry-run", token=reader.token, exits=6)
    assert [finding["source"].partition(":")[0] for finding in check["blocked"]] == [
        "skills/lawn/SKILL.md"
    ]
    for summary in (check, mirror("--approve", exits=6)):
        assert [one["source"] for one in summary["refusals"]] == ["skills/hedge", "skills/pool"]
        assert list(changes(summary)) == ["lawn"]
    assert served(client) == dict.fromkeys(TEXTS, 1)


def test_only_the_sources_own_skills_are_touched(mirror, run, client):
    run("import", "repo/skills/pond", "--approve")
    client.review(client.publish_markdown(skill_md("lawn", "By hand.")), "approve")
    for summary in (mirror("--dry-run", exits=6), mirror("--approve", exits=6)):
        assert [one["source"] for one in summary["refusals"]] == ["skills/lawn"]
        assert changes(summary)["pond"][0] == "adopt"
    assert served(client) == dict.fromkeys(TEXTS, 1)

    write_tree("other", {"a/SKILL.md": skill_md("a"), "b/SKILL.md": text("hedge", more=" Ours.")})
    other = mirror("--approve", source="other", exits=6)
    assert [one["code"] for one in other["refusals"]] == ["other_source"]
    assert changes(mirror("--approve", "--take-over")) == {"lawn": ("adopt", "approved")}
    assert changes(mirror("--path", "skills/lawn")) == {}
    assert served(client) == {"a": 1, "hedge": 1, "lawn": 2, "pond": 1}


def test_a_namespace_of_earlier_imports_ends_with_the_repositorys_skills(mirror, run, client):
    write_tree("old", {f"{name}/SKILL.md": skill_md(name) for name in ("gone", "grass", "pond")})
    run("import", "old", "repo/skills/lawn", "--approve")
    run("curate", "merge", "lawn", "--into", "grass")
    said = run("import", "repo", "--mirror", "--take-over", "--approve").out
    assert "was merged into grass" in said
    run("curate", "reinstate", "lawn")
    (command,) = (line.split() for line in said.splitlines() if "curate retire" in line)
    run(*command[1:])
    assert served(client) == {"hedge": 1, "lawn": 1, "pond": 2}
    assert not any(map(mirror().get, ("changes", "left_alone", "not_served")))


def test_what_a_reviewer_decided_stands(mirror, client):
    mirror("--approve")
    with pytest.raises(Conflict, match="follows"):
        client.merge("pond", into="lawn")
    client.retire("pond")
    commit({"skills/lawn/SKILL.md": text("lawn", more=" Unwise.")})
    mirror()
    client.review("lawn@2", "reject")
    git("mv", "skills/lawn", "skills/grass")
    git("rm", "-r", "skills/pond")
    deleted = commit()
    assert changes(mirror("--approve"))["lawn"] == ("move", "rejected")
    git("revert", "--no-edit", deleted)
    unserved = mirror("--approve")["not_served"]
    assert sorted(one["skill"].partition("@")[0] for one in unserved) == [
        "default/lawn",
        "default/pond",
    ]
    assert served(client) == {"hedge": 1, "lawn": 1}

    git("rm", "-r", "skills/hedge")
    commit()
    mirror()
    client.reinstate("hedge")
    assert changes(mirror()) == {} and "hedge" in served(client)


def test_an_agent_retires_only_what_it_could_also_replace(mirror, server, client, agent):
    stranger = server.user("agent", "stranger")
    mirror(token=agent.token)
    client.review_many(list(client.list_pending()), "approve")
    git("rm", "-r", "skills/pond")
    deleted = commit()
    for _ in range(2):
        assert changes(mirror(token=agent.token)) == {"pond": ("retire", "proposed")}
    (proposal,) = client.list_proposals()
    assert "pond" in served(client)
    client.review_proposal(proposal.id, "accept")
    git("revert", "--no-edit", deleted)
    mirror(token=stranger.token)
    with pytest.raises(NotFound):
        client.get_skill("pond")
    mirror(token=agent.token)
    assert "pond" in served(client)

    server.configure(review="auto")
    git("rm", "-r", "skills/pond")
    commit({"skills/hedge/SKILL.md": text("hedge", "topiary")})
    waiting = {"pond": ("retire", "proposed"), "topiary": ("rename", "pending")}
    assert changes(mirror(token=stranger.token)) == waiting
    assert served(client) == dict.fromkeys(TEXTS, 1)
    assert changes(mirror(token=agent.token))["pond"] == ("retire", "retired")
    assert not list(client.list_proposals())


def test_a_newer_revision_is_given_as_a_patch_and_is_not_buried(mirror, run, client, repo):
    # The registry repairs this name, so its own diff would not apply to the file.
    original = text("lawn", "Lawn").replace("\n", "\r\n")
    commit({"skills/lawn/SKILL.md": original})
    mirror("--approve")
    run("pull", "lawn", "--into", "pulled")
    pulled = Path("pulled/lawn/SKILL.md")
    pulled.write_bytes(pulled.read_bytes().replace(b"blade high", b"blade very high"))
    write_tree("pulled/lawn", {"stripes.bin": b"\0\1"})
    run("publish", "pulled/lawn", "--approve")
    out = run("import", "repo", "--mirror").out
    assert "lawn@2 (approved)" in out and "+Set the blade very high in summer." in out

    commit({"skills/lawn/SKILL.md": original.replace("a week", "ten days")})
    held = mirror("--approve", "--patch", "registry.patch")
    assert [one["rules"] for one in held["flagged"]] == [["buries_revision"]]
    assert served(client)["lawn"] == 2

    git("apply", Path("registry.patch").resolve())
    commit()
    taken = mirror("--approve")
    assert (changes(taken), taken["newer_revisions"]) == ({"lawn": ("update", "approved")}, [])
    skill = client.get_skill("lawn")
    assert "very high" in skill.body and "ten days" in skill.body and len(skill.files) == 2


def test_credentials_are_neither_stored_nor_shown(mirror, run, client, server, repo):
    secret = "s3cr/et-t0ken"
    git("remote", "add", "origin", f"https://bot:{secret}@Git.example.test:8443/Acme/skills.git")
    assert secret not in str(mirror("--approve", source="repo"))
    assert client.get_skill("lawn").source.repository == "git.example.test/acme/skills"
    # The registry is no git server, so fetching from it fails.
    for password in ("s3cret-t0ken", secret):
        url = server.url.replace("://", f"://bot:{password}@") + "/skills.git"
        for ran in (run("import", url, "--mirror", exits=6), run("import", url, exits=2)):
            assert "t0ken" not in ran.out + ran.err


def test_a_change_to_a_shared_file_reaches_the_skills_that_link_to_it(mirror, client):
    Path("repo/skills/pond/tone.md").symlink_to("../../tone.md")
    linking = {"hedge": " [Tone](../../tone.md)", "lawn": " [Tone](/tone.md)"}
    files = {f"skills/{name}/SKILL.md": text(name, more=link) for name, link in linking.items()}
    commit(files | {"tone.md": "Be brief."})
    mirror("--path", "skills")
    commit({"tone.md": "Be very brief."})
    assert changes(mirror("--path", "skills")) == dict.fromkeys(TEXTS, ("update", "pending"))
