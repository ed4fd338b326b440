import json

import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter

from app.skill_format import File
from app.skill_format.evals import Check, Suite, patterns, read_suite
from app.skill_format.evals.places import inputs_of, without_evals
from app.skill_format.evals.purposes import UseOfSkill, needs_tools
from tests.support.strategies import any_json, seeded

CASE = {"prompt": "Tidy a.csv", "expected_output": "No blank rows", "assertions": ["Keeps café"]}
OLDER = {"question": "Tidy a.csv", "ground_truth": "No blank rows"}
OLDER |= {"expected_behavior": ["Keeps café"], "expected_skill": "tidy-csv"}


def folder(files):
    texts = {p: c if isinstance(c, str | bytes) else json.dumps(c) for p, c in files.items()}
    return [File(p, c if isinstance(c, bytes) else c.encode()) for p, c in texts.items()]


def read(content, path="evals/evals.json", **others):
    return read_suite(folder({path: content} | others), "tidy-csv")


@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("evals/evals.json", {"skill_name": "tidy-csv", "evals": [CASE]}),
        ("evals/evals.json", [OLDER]),
        ("evals/evals.json", OLDER),
        ("evals/evals.json", {"skill": "tidy-csv", "cases": [OLDER]}),
        ("evals/evals.json", [CASE | {"assertions": [{"id": "1.1", "text": "Keeps café"}]}]),
        ("evals/evals.json", [CASE | {"assertions": None, "expectations": "Keeps café"}]),
        ("evals/evals.jsonl", f"\n{json.dumps(CASE)}\r\n"),
        ("evals/evals.yml", yaml.dump({"evals": [CASE]})),
        ("evals/evals.json", json.dumps([CASE], ensure_ascii=False).encode("utf-16")),
        ("evals/evals.json", json.dumps([CASE], ensure_ascii=False).encode("utf-8-sig")),
    ],
)
def test_every_shape_gives_the_same_case(path, content):
    suite = read(content, path)
    (case,) = suite.cases
    assert (case.prompt, case.expected, case.is_negative) == ("Tidy a.csv", "No blank rows", False)
    assert (case.checks, suite.warnings) == ((Check("Keeps café"),), [])


def test_negative_cases():
    marks = [
        {"expected_skill": None},
        {"should_trigger": False},
        {"expected_skill": "plot-csv"},
        {},
        {"expected_skill": "tidy-csv"},
        {"expected_skill": "plot-csv", "acceptable_skills": ["tidy-csv"]},
    ]
    cases = read([{"id": 1, "task": "Do it"} | mark for mark in marks]).cases
    assert [case.is_negative for case in cases] == [True] * 3 + [False] * 3
    assert len({case.id for case in cases}) == 6
    assert not read([OLDER | {"expected_skill": "its-old-name"}]).cases[0].is_negative


def test_a_trigger_file_is_known_by_its_content():
    queries = [
        {"query": "Tidy it", "should_trigger": True},
        {"query": "Hi", "should_trigger": False},
    ]
    suite = read(queries, "evals/anything.json", **{"evals/config.yml": "attempts: 3"})
    assert ([case.is_negative for case in suite.cases], suite.warnings) == ([False, True], [])


def test_a_case_folder_of_claude_plugin_eval():
    graders = {
        "a": "---\ntype: regex\npattern: done\nflags: i\nmatch: count:2\nweight: 2\n---\n",
        "b": "---\ntype: llm\n---\nIt is polite.\n",
        "c": "---\ntype: tool_used\ntool: Skill\n---\n",
        "d": "---\ntype: file_exists\npath: '*.bak'\nexists: false\n---\n",
        "e": "---\ntype: baseline\n---\n",
    }
    files = {f"evals/one/graders/{name}.md": text for name, text in graders.items()}
    suite = read(
        "---\r\nexpected_outcome: Tidy\r\n---\r\nTidy it\r\n", "evals/one/prompt.md", **files
    )
    (case,) = suite.cases
    assert (case.id, case.prompt, case.expected) == ("one", "Tidy it", "Tidy")
    assert case.checks == (
        Check("a", "pattern", "(?i)done", least=2, most=2, weight=2),
        Check("It is polite."),
        Check("c", "tool_used", tools=("Skill",)),
        Check("d", "file_exists", "*.bak", least=0, most=0),
    )
    assert "'baseline'" in suite.warnings[0].message


@pytest.mark.parametrize(
    ("path", "content", "cause"),
    [
        ("evals/evals.json", '{"evals": [\n{"prompt": "a",}]}', "line 2"),
        ("evals/evals.json", "", "empty"),
        ("evals/evals.json", "[" * 100_000, "nested too deeply"),
        ("evals/evals.json", {"tests": 3}, "no case"),
        ("evals/evals.json", [CASE, {"id": 7}], "'7' of evals/evals.json was not read: it has no"),
        ("evals/evals.json", [CASE | {"assertions": [{"pattern": "("}]}], "regular expression"),
        ("evals/evals.json", [CASE | {"assertions": [{"pattern": "(a{999}){999}"}]}], "too large"),
        ("evals/evals.json", [CASE | {"assertions": [{"pattern": "a{9999}" * 9}]}], "too large"),
        ("evals/evals.json", [CASE | {"files": ["../../etc/passwd"]}], "no such file"),
        ("evals/evals.json", [CASE] * 201, "the limit"),
        ("evals/evals.yaml", "a: &a [x]\nb: [" + "*a, " * 99 + "]", "aliases"),
        ("evals/evals.yaml", "- prompt: a\n- prompt: 0x" + "f" * 5000, "no prompt"),
        ("evals/evals.yaml", "a: [", "not valid YAML"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_cannot_be_read_is_a_warning_with_its_cause(path, content, cause):
    assert cause in " ".join(warning.message for warning in read(content, path).warnings)


def with_any(keys):
    return st.dictionaries(st.sampled_from(keys.split()), any_json, max_size=4)


@seeded
@given(
    with_any("id prompt files expected_skill should_trigger must_not ground_truth assertions"),
    with_any("text type pattern phrase flags weight match tool before target"),
    st.sampled_from(["regex", "not_contains", "tool_used", "tool_order", "llm"]),
)
def test_no_value_refuses_the_skill_or_cannot_be_stored(case, check, kind):
    check = {"type": kind} | check
    case = {"prompt": "Tidy", "expectations": [check], "graders": [check]} | case
    suite = read([case], **{"evals/one/case.yaml": case})
    stored = TypeAdapter(Suite).dump_json(suite).decode()
    assert "\\u0000" not in stored.replace("\\\\", "")


def test_neither_the_skill_nor_the_inputs_hold_the_answers():
    asked = ["evals", "SKILL.md", "evals/evals.json", ".claude/settings.json"]
    files = folder(
        {
            "SKILL.md": "Tidy.",
            ".claude/settings.json": "{}",
            "evals/evals.json": [CASE | {"files": asked}],
            "evals/more.json": [CASE],
            "evals/grader.py": "",
            "evals/files/a.csv": "a,b",
            "tidy-csv-workspace/iteration-1/benchmark.json": "{}",
        }
    )
    case = read_suite(files, "tidy-csv").cases[0]
    assert [file.path for file in inputs_of(case, files)] == ["a.csv"]
    assert [file.path for file in without_evals(files)] == ["SKILL.md", ".claude/settings.json"]


@pytest.mark.parametrize(
    ("text", "purpose"),
    [
        ("The agent reads the SKILL.md first", "use"),
        ("The skill was used", "use"),
        ("Identifies tidy-csv as the relevant skill", "use"),
        ("The tidy-csv skill is NOT loaded", "use"),
        ("Runs scripts/tidy.py", "use"),
        ("The agent ran the linter", "tools"),
        ("Writes clean.csv", "tools"),
        ("Uses a semicolon as the delimiter", "answer"),
        ("Calls out the risk of data loss", "answer"),
        ("Lists the skills that a nurse needs", "answer"),
    ],
)
def test_what_a_check_is_about(text, purpose):
    is_use = UseOfSkill("tidy-csv", ["SKILL.md", "scripts/tidy.py"]).is_all_of(Check(text))
    assert ("use" if is_use else "tools" if needs_tools(Check(text)) else "answer") == purpose


@pytest.mark.parametrize("written", ["the caf\u00e9's menu", "The cafe\u0301\u2019s\u00a0menu"])
@pytest.mark.parametrize("said", ["the caf\u00e9\u2019s menu", "the cafe\u0301's menu"])
def test_a_phrase_is_found_however_its_accents_and_quotes_are_written(written, said):
    assert patterns.find(patterns.of_phrase(written), f"See {said}.", 1)
    assert not patterns.find(patterns.of_phrase(written), "See the cafes menu.", 1)
