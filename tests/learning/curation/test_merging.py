from types import SimpleNamespace

import pytest

from app.evidence.trials import draws
from app.learning.curation.merging.files import Placement
from app.learning.curation.merging.passages import new_paragraphs
from app.learning.curation.refinement.fold_lessons import HEADING
from app.skill_format import File
from tests.learning.curation.conftest import curate, merge, report
from tests.support.mirroring import mirrored
from tests.support.server import codes, ok, problem, skill_url, version_url
from tests.web.mcp.conftest import connect  # noqa: F401

STEPS = (
    "Write a logrotate rule for the service, with daily rotation and fourteen kept files.\n\n"
    "Add copytruncate when the process cannot reopen its log, and compress with a delay.\n\n"
    "Run logrotate in debug mode first, and read what it would have done to each file."
)
EXTRA = "On SELinux hosts, restore the context of new files afterwards."


def test_a_merge_keeps_both_histories_and_memories_and_can_be_undone(server, reviewer, agent):
    kept = reviewer.serve("rotate-logs", "Rotate a service's logs.", STEPS)
    body = f"{STEPS}\n\n{EXTRA}\n\n{HEADING}\n\n- Ask Quillon first.\n"
    copy = reviewer.serve("log-rotation", "Set up log rotation.", body)
    reviewer.serve("bake-bread", "Bake a loaf.", "Mix flour, water, salt and yeast. Wait. Bake.")
    report(agent, kept, "success", note="Keep a week on small disks.")
    report(agent, kept, "success")
    report(agent, copy, "success", note="Journald needs none of this.")
    server.settle()

    assert (curate(reviewer)["proposals"], curate(reviewer)["proposals"]) == (1, 0)
    [proposal] = reviewer.items("/v1/proposals")
    assert (proposal["name"], proposal["into"]) == ("log-rotation", "rotate-logs")
    decide = f"/v1/proposals/{proposal['id']}/reviews"
    problem(agent.post(decide, json={"decision": "accept"}), 403)
    ok(reviewer.post(decide, json={"decision": "accept"}))
    problem(reviewer.post(decide, json={"decision": "dismiss"}), 409, "invalid_transition")

    resolved = agent.read(skill_url(copy))
    assert (resolved["name"], codes(resolved["warnings"])) == ("rotate-logs", ["merged"])
    lessons = {lesson["text"]: lesson["merged_skill"] for lesson in resolved["memory"]["lessons"]}
    assert lessons == {
        "Keep a week on small disks.": None,
        "Journald needs none of this.": "log-rotation",
    }
    assert EXTRA in agent.read(version_url(copy))["body"]
    assert len(agent.items(f"{skill_url(copy)}/experiences")) == 1
    assert [hit["name"] for hit in agent.search("set up log rotation")] == ["rotate-logs"]
    by_old_name = ok(agent.post(f"{skill_url(copy)}/experiences", json={"outcome": "success"}))
    assert by_old_name["name"] == "rotate-logs"

    server.settle()
    [combined] = reviewer.items("/v1/reviews")
    assert combined["origin"]["source"]["name"] == "log-rotation"
    assert reviewer.read(version_url(combined))["body"].strip().endswith(EXTRA)

    ok(reviewer.post(f"{skill_url(copy)}/reinstate"))
    assert agent.read(skill_url(copy))["name"] == "log-rotation"
    assert len(agent.read(f"{skill_url(kept)}/memory")["lessons"]) == 1
    assert curate(reviewer)["proposals"] == 0


def test_several_merges_into_one_skill_keep_what_each_added(server, reviewer):
    kept = reviewer.serve("rotate-logs", "Rotate a service's logs.", STEPS)
    extras = {"selinux": EXTRA, "nginx": "Send SIGHUP to nginx.", "zstd": "Prefer zstd to gzip."}
    copies = [reviewer.serve(name, body=f"{STEPS}\n\n{extra}") for name, extra in extras.items()]
    for copy in copies:
        ok(reviewer.post(f"{skill_url(copy)}/merge", json={"into": kept["name"]}))
    server.settle()

    revisions = reviewer.items("/v1/reviews")
    for revision in revisions:
        reviewer.decide(revision)
    body = reviewer.read(skill_url(kept))["body"]
    assert [body.count(extra) for extra in extras.values()] == [1, 1, 1]
    assert sorted(why.split()[0] for why in revisions[-1]["origin"]["reasons"]) == sorted(extras)


def test_names_resolve_through_a_chain_of_merges_and_never_in_a_circle(reviewer):
    first, second, third = (reviewer.serve(name, f"Skill {name}.", "Do it.") for name in "abc")

    def try_merge(skill, into):
        return reviewer.post(f"{skill_url(skill)}/merge", json={"into": into["name"]})

    problem(try_merge(first, first), 409, "invalid_merge")
    ok(try_merge(first, second))
    problem(try_merge(second, first), 409, "invalid_merge")
    problem(try_merge(first, third), 409, "already_retired")
    ok(try_merge(second, third))
    assert reviewer.read(skill_url(first))["name"] == "c"


def test_an_old_name_says_what_it_stands_for_and_is_no_way_round_a_trial(
    server,
    reviewer,
    agent,
    connect,  # noqa: F811
    monkeypatch,
):
    old = reviewer.serve("old")
    reviewer.serve("new", body="Wave.")
    reviewer.serve("new", body="Bow.")
    ok(reviewer.post(f"{skill_url(old)}/merge", json={"into": "new"}))
    text = connect(agent).call("get_skill", name="old")
    assert "default/new version 2" in text
    assert "old was merged into new" in text

    server.configure(trials=True)
    monkeypatch.setattr(draws, "_chance", SimpleNamespace(random=lambda: 0.0))
    problem(agent.get(skill_url(old), params={"episode": "without"}), 409, "skill_withheld")
    monkeypatch.setattr(draws, "_chance", SimpleNamespace(random=lambda: 1.0))
    shown = agent.read(skill_url(old), episode="with")
    assert (shown["name"], shown["version"]) == ("new", 2)


def test_only_what_is_new_is_carried_over_and_a_code_block_stays_whole():
    block = "```sh\nlogrotate -f app.conf\n\nls /var/log/app\n```"
    assert new_paragraphs(STEPS, f"# Title\n\n{STEPS}\n\n{block}\n\n{EXTRA}") == [block, EXTRA]


def bundle(**contents):
    return [{"path": f"scripts/{name}.py", "content": text} for name, text in contents.items()]


def merged_text(server, reviewer, old, kept):
    """The revision's body and its reasons, once it is served."""
    revision = merge(server, reviewer, old, kept)
    reviewer.decide(revision)
    return reviewer.read(skill_url(kept))["body"], " ".join(revision["origin"]["reasons"])


def test_a_merge_brings_every_file_and_a_warning_that_nearly_repeats_a_step(server, reviewer):
    step = "Run scripts/shrink.py on the PDF file when it is"
    kept = reviewer.serve("kept", body=f"{step} large.")
    warning = f"Never r{step[1:]} encrypted."
    files = bundle(shrink="import helpers\n", helpers="QUALITY = 3\n")
    old = reviewer.serve("old", body=f"{step} large.\n\n{warning}", files=files)

    body, reasons = merged_text(server, reviewer, old, kept)
    assert (body.count(f"{step} large."), body.count(warning)) == (1, 1)
    assert warning in reasons
    paths = [file["path"] for file in reviewer.read(skill_url(kept))["files"]]
    assert paths == ["SKILL.md", "scripts/helpers.py", "scripts/shrink.py"]


def test_a_merged_paragraph_goes_on_naming_its_own_script(server, reviewer):
    text = "Start with `python scripts/run.py`.\n\nIf run.py fails, stop."
    kept = reviewer.serve("kept", body=text, files=bundle(run="print('kept')\n", helpers="A = 1\n"))
    files = bundle(run="import helpers\n", helpers="A = 1\n")
    old = reviewer.serve("old", body=text, files=files)

    body, reasons = merged_text(server, reviewer, old, kept)
    assert body.startswith(text)
    assert body.endswith(text.replace("scripts/", "from-old/scripts/") + "\n")
    assert "To settle" in reasons
    served = version_url(reviewer.read(skill_url(kept)))
    for path, content in {
        "scripts/run.py": "print('kept')\n",
        "from-old/scripts/run.py": "import helpers\n",
        "from-old/scripts/helpers.py": "A = 1\n",
    }.items():
        assert reviewer.get(f"{served}/files/{path}").text == content


def test_a_merge_keeps_frontmatter_steps_and_lessons_without_granting_anything(server, reviewer):
    kept = reviewer.serve(
        "kept", body=f"Wave.\n\n{HEADING}\n\n- Smile.\n", steps=[{"action": "bow"}]
    )
    front = (
        "name: old\ndescription: Not for strangers.\nlicense: GPL-3.0\nallowed-tools: Bash(gs:*)"
    )
    old = ok(reviewer.upload(f"---\n{front}\n---\nWave.\n\n{HEADING}\n\n- Ask Quillon.\n"))
    body, reasons = merged_text(server, reviewer, reviewer.decide(old), kept)
    assert all(part in body for part in ("Not for strangers.", "GPL-3.0", "Bash(gs:*)"))
    assert f"{HEADING}\n\n- Smile.\n- Ask Quillon.\n" in body
    assert "'license', 'allowed-tools'" in reasons
    skill_md = reviewer.get(f"{version_url(reviewer.read(skill_url(kept)))}/files/SKILL.md").text
    assert "allowed-tools" not in skill_md.split("---")[1]

    flow = reviewer.serve("flow", body="Wave.", steps=[{"action": "nod to {guest}"}])
    body, reasons = merged_text(server, reviewer, flow, kept)
    assert "1. nod to {guest}" in body
    assert "workflow's steps" in reasons
    assert reviewer.read(skill_url(kept))["steps"] == [{"action": "bow"}]


def test_a_reviewer_hears_of_two_skills_that_do_not_fit_into_one(start_server):
    server = start_server(with_worker=True, max_skill_files=3)
    kept = server.admin.serve("kept", files=bundle(a="", b=""))
    old = server.admin.serve("old", files=bundle(c="", d=""))
    body, reasons = merged_text(server, server.admin, old, kept)
    assert "See version 1 of old." in body
    assert "more than 3 files" in reasons


@pytest.mark.parametrize(
    ("known", "other", "carried"),
    [
        ("Never delete the log.", "Don't delete the log!", []),
        ("Use port 5432.", "Use port 6432.", ["Use port 6432."]),
        ("Go.", "Stop.", ["Stop."]),
        ("## Do\n\nForce it.", "## Avoid\nForce it.", ["### Avoid", "Force it."]),
        ("Go.", "Go.\n\n## Not on Fridays", ["### Not on Fridays"]),
        ("Migrate.\n\nDeploy.", "Deploy.\n\nMigrate.", ["Deploy.", "Migrate."]),
        ("Run:\n\n    rm x", "Never run:\n\n    rm x", ["Never run:", "    rm x"]),
        ("Run:\n\n    rm x", "Run:\n\n    rm y", ["Run:", "    rm y"]),
        ("- a\n- b", "- a\n  - b", ["- a\n  - b"]),
        ("````\n```\n\n# a\n````", "````\n```\n\n# b\n````", ["````\n```\n\n# b\n````"]),
    ],
)
def test_a_passage_is_dropped_only_if_it_says_the_same_in_the_same_place(known, other, carried):
    assert new_paragraphs(known, other) == carried


@pytest.mark.parametrize(
    "text",
    [
        "Run >run.py, ./>run.py or ${CLAUDE_SKILL_DIR}/>run.py.",
        "See [it](>docs/a.md), `cd >docs` and {baseDir}/>docs/*.md.",
        "Leave rerun.py, run.pyc, ../run.py, /usr/docs/a.md and the docs.",
        "Call ./>build to build.",
    ],
)
def test_only_paths_of_moved_files_are_rewritten(text):
    placement = Placement([File(path, b"") for path in ("run.py", "docs/a.md", "build")], "old/")
    assert placement.with_new_paths(text.replace(">", "")) == text.replace(">", "old/")


def test_a_skill_that_follows_a_source_is_the_one_that_stays(server, reviewer):
    reviewer.serve("older", "Rotate a service's logs.", STEPS)
    for name in ("one", "two"):
        mirrored(reviewer, name, "Rotate a service's logs.", STEPS)
    curate(reviewer)
    [proposal] = reviewer.items("/v1/proposals")
    assert proposal["name"] == "older" and proposal["into"] in ("one", "two")
