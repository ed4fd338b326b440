"""A program that follows a release's user docs keeps working."""

import copy
import json
import re

import pytest

from app.cli.serve import serve
from app.settings import Settings
from tests.compatibility.intended_breaks import assert_intended, intended
from tests.compatibility.interfaces import breaks, http_places, program_places
from tests.compatibility.releases import HTTP_BASELINE, PROGRAM_BASELINE, ROOT, SHOWN_NAMES
from tests.compatibility.shown_names import documented_breaks, shown_names

BASELINE = json.loads(HTTP_BASELINE.read_text())
SHOWN = set(json.loads(SHOWN_NAMES.read_text()))


def test_the_api_breaks_only_as_intended():
    # Another test holds this file to what the server says.
    current = json.loads((ROOT / "openapi" / "openapi.json").read_text())
    assert_intended("api", breaks(http_places(BASELINE), http_places(current)), intended("api"))


def test_the_client_commands_tools_and_settings_break_only_as_intended():
    found = documented_breaks(json.loads(PROGRAM_BASELINE.read_text()), program_places(), SHOWN)
    assert_intended("programs", found, intended("programs"))


@pytest.mark.parametrize(
    ("name", "new_name", "complaint"),
    [
        ("skillyard.models.LiftAtTime", "skillyard.models.Point", None),
        ("skillyard.AsyncRun", "skillyard.Attempt", None),
        ("skillyard.SkillRef > parse", "skillyard.SkillRef > read", None),
        ("skillyard.Client > pull > into", "skillyard.Client > pull > folder", None),
        ("skillyard.Conflict", "skillyard.Clash", "skillyard.Conflict is gone"),
        ("skillyard.Client > pull", "skillyard.Client > fetch", "Client > pull is gone"),
        ("skillyard.Run > finish", "skillyard.Run > end", "Run > finish is gone"),
        ("skillyard.Run > finish > success", "skillyard.Run > finish > won", "success is gone"),
        ("skillyard.models.Version > body", "skillyard.models.Version > text", "body is gone"),
        ("skillyard pull > --force", "skillyard pull > --replace", "--force is gone"),
    ],
)
def test_only_the_names_that_the_docs_show_are_held(name, new_name, complaint):
    old = program_places()
    new = {re.sub(rf"^{name}\b", new_name, place): node for place, node in old.items()}
    assert new != old
    found = documented_breaks(old, new, SHOWN - {"into"})
    assert complaint in found[0] if complaint else found == []


def test_a_renamed_class_must_keep_the_members_that_are_shown():
    old = {"skillyard.Run": {}, "skillyard.Run > finish": {}, "skillyard.Run > peek": {}}
    new = {"skillyard.Attempt": {}}
    assert documented_breaks(old, new, {"finish"}) == ["skillyard.Run > finish is gone"]


def test_names_are_shown_by_code_in_the_docs_and_by_the_fields_of_the_api(tmp_path):
    files = {
        "README.md": "A Run has `finish`.",
        "client/README.md": "",
        "docs/agents/page.md": "```python\nrun.step()\n```",
        "openapi/openapi.json": '{"Run": {"properties": {"task": {}}}}',
    }
    for name, text in files.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    places = [f"skillyard.Run > {name}" for name in ("finish", "peek", "step", "task")]
    assert shown_names(tmp_path, places) == ["finish", "step", "task"]


@pytest.mark.parametrize(
    ("schema", "change", "complaint"),
    [
        ("NewToken", lambda s: s["properties"].pop("expires_at"), "expires_at is gone"),
        ("NewToken", lambda s: s["required"].append("namespaces"), "is now required"),
        ("NewToken", lambda s: s["properties"]["role"]["enum"].pop(), "takes fewer values"),
        ("NewToken", lambda s: s["properties"]["name"].update(maxLength=5), "maxLength is lower"),
        ("NewToken", lambda s: s["properties"]["namespaces"].update(default=["x"]), "default"),
        (
            "NewToken",
            lambda s: (s["properties"].update(x={}), s["required"].append("x")),
            "new and",
        ),
        ("IssuedToken", lambda s: s["required"].remove("token"), "may now be missing"),
        ("IssuedToken", lambda s: s["properties"]["id"].update(type="integer"), "another type"),
        ("NewToken", lambda s: s["properties"]["name"].update(format="uuid"), "another format"),
        ("IssuedToken", lambda s: s["properties"]["id"].pop("format"), "another format"),
        ("IssuedToken", lambda s: s["properties"]["role"]["enum"].pop(), "no longer gives admin"),
        ("IssuedToken", lambda s: s["properties"]["role"]["enum"].append("owner"), None),
        ("IssuedToken", lambda s: s.update(additionalProperties=False), None),
        ("NewToken", lambda s: s.pop("additionalProperties"), None),
        ("NewToken", lambda s: s["properties"].update(x={"type": "string"}), None),
        ("NewToken", lambda s: s["properties"]["name"].update(maxLength=500), None),
        ("IssuedToken", lambda s: (s["properties"].update(x={}), s["required"].append("x")), None),
    ],
)
def test_the_check_tells_a_break_from_growth(schema, change, complaint):
    old = BASELINE | {"paths": {"/v1/tokens": BASELINE["paths"]["/v1/tokens"]}}
    new = copy.deepcopy(old)
    change(new["components"]["schemas"][schema])
    found = breaks(http_places(old), http_places(new))
    assert [complaint in line for line in found] == ([True] if complaint else [])


def test_the_check_sees_errors_tokens_and_unknown_fields():
    old, new = copy.deepcopy(BASELINE), copy.deepcopy(BASELINE)
    del old["components"]["schemas"]["NewToken"]["additionalProperties"]
    del new["components"]["schemas"]["Problem"]["properties"]["code"]
    new["paths"]["/healthz"]["get"]["security"] = [{"token": []}]
    del new["paths"]["/v1/status"]["get"]["security"]
    found = breaks(http_places(old), http_places(new))
    assert "Problem404 > code is gone" in found
    assert sorted(line for line in found if not line.startswith("Problem")) == [
        "GET /healthz > credentials: is now required",
        "GET /healthz > credentials: takes fewer values",
        "POST /v1/tokens > application/json: takes fewer unknown fields",
    ]


def test_the_check_sees_into_the_client_and_its_command():
    old, new = program_places(), program_places()
    del new["skillyard pull > --force"], new["skillyard.models.Version > body"]
    new["skillyard.Client > pull > into"]["at"] += 1
    assert len(breaks(old, new)) == 3


def test_the_check_sees_another_default_of_a_flag_or_a_setting(monkeypatch):
    old = program_places()
    monkeypatch.setattr(serve, "__defaults__", ("0.0.0.0", *serve.__defaults__[1:]))
    monkeypatch.setattr(Settings.model_fields["max_skill_files"], "default", 5)
    assert breaks(old, program_places()) == [
        "SKILLYARD_MAX_SKILL_FILES: has another default",
        "skillyard-server serve > --host: has another default",
    ]


def test_the_check_sees_shared_parameters_and_the_types_of_downloads():
    new = json.loads(json.dumps(BASELINE).replace('"application/zip"', '"application/gzip"'))
    new["components"]["parameters"]["IdempotencyKey"]["required"] = True
    found = "\n".join(breaks(http_places(BASELINE), http_places(new)))
    assert "200 as application/zip is gone" in found
    assert "header Idempotency-Key: is now required" in found
