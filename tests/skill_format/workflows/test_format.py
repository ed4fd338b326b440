import json

import pytest

from app.errors import Invalid
from app.settings import Settings
from app.skill_format import File, Limits, build_archive, from_archive, from_fields
from app.skill_format.workflows import build_workflow, escape, expand, placeholders

LIMITS = Limits.from_settings(Settings())


def call(skill, **arguments):
    return {"skill": skill, "version": 1, "arguments": arguments}


def test_doubled_braces_are_literal():
    assert placeholders(["{{a}} {b} {{{c-d}}}", {"{key}": "{prénom}"}]) == ["b", "c-d", "prénom"]
    assert placeholders(escape({"json": '{"a": {b}}'})) == []


@pytest.mark.parametrize(
    ("steps", "variables", "cause"),
    [
        ([], None, "at least 1"),
        ([{"action": 'post {"a": 1}'}], None, "lone '{'"),
        ([{"action": "open {url}"}], [], "not among the variables"),
        ([{"action": "a"}], ["x", "x"], "declared twice"),
        ([{"action": "use {id}"}], [{"name": "id", "step": 1}], "does not run before"),
        ([{"action": "a"}], [{"name": "id", "step": 2}], "does not run before"),
        ([{"action": "a"}], [{"name": "id", "source": "result"}], "needs a `step`"),
        ([{"skill": "other"}], None, "version"),
        ([{"action": "a", **call("other")}], None, "action"),
        ([call("other", x=float("nan"))], None, "not a JSON number"),
        ([call("other", x=json.loads("[" * 40 + "]" * 40))], None, "nested"),
    ],
)
def test_a_faulty_workflow_is_refused_with_its_cause(steps, variables, cause):
    with pytest.raises(Invalid) as refusal:
        build_workflow(steps, variables)
    assert cause in refusal.value.detail


def test_expanding_binds_arguments_and_keeps_results_apart():
    find = build_workflow(
        [
            {"action": {"name": "find", "arguments": {"filter": "{who}", "raw": "{{who}}"}}},
            {"action": "open {id} of {who}"},
        ],
        ["who", {"name": "id", "step": 1, "path": "id"}],
    )
    outer = build_workflow(
        [call("find", who={"mail": "{email}"}), call("find", who="{id}"), call("note", n="{id}")],
        ["email", {"name": "id", "step": 1}],
    )
    expanded = expand(outer, {("find", 1): find}).model_dump()
    assert expanded["steps"] == [
        {
            "action": {
                "name": "find",
                "arguments": {"filter": {"mail": "{email}"}, "raw": "{{who}}"},
            }
        },
        {"action": 'open {id_2} of {{"mail": "{email}"}}'},
        {"action": {"name": "find", "arguments": {"filter": "{id}", "raw": "{{who}}"}}},
        {"action": "open {id_3} of {id}"},
        call("note", n="{id}"),
    ]
    sources = {variable["name"]: variable.get("step") for variable in expanded["variables"]}
    assert sources == {"email": None, "id_2": 1, "id_3": 3, "id": 2}
    assert build_workflow(**expanded).model_dump() == expanded


@pytest.mark.parametrize(
    "steps",
    [
        lambda below: [call(below, x="{x}")] * 10,
        lambda below: [call(below, x="{x}" * 1000)],
    ],
    ids=["steps", "arguments"],
)
def test_expansion_cannot_blow_up(steps):
    callees = {("level-0", 1): build_workflow([{"action": "say {x}"}])}
    for level in range(1, 12):
        callees[f"level-{level}", 1] = top = build_workflow(steps(f"level-{level - 1}"))
    with pytest.raises(Invalid, match="over the limit"):
        expand(top, callees)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_the_file_reads_the_same_however_it_was_saved(encoding):
    workflow = build_workflow([{"action": "écris {mot}"}])
    sent = from_fields(LIMITS, name="a", description="Write.", body="Write.", workflow=workflow)
    skill_md, steps = sent.files
    saved = File(steps.path, json.dumps(json.loads(steps.content)).encode(encoding))
    again = from_archive(build_archive([skill_md, saved]), LIMITS)
    assert (again.kind, again.workflow, again.digest) == ("workflow", workflow, sent.digest)
    assert [warning.code for warning in again.warnings] == ["workflow_reformatted"]


def test_only_a_workflow_skill_gives_the_file_a_meaning():
    files = [File("workflow.json", b'{"nodes": []}')]
    assert from_fields(LIMITS, name="a", description="D.", body="B", files=files).workflow is None
    with pytest.raises(Invalid, match="rename it"):
        from_fields(LIMITS, name="a", description="D.", body="B", files=files, kind="workflow")
