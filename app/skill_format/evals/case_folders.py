"""Cases that each have a folder: those of `claude plugin eval`, and Tessl's scenarios."""

import posixpath
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from app.skill_format.evals import patterns
from app.skill_format.evals.case_lists import MAX_CHECKS
from app.skill_format.evals.documents import (
    as_fields,
    as_list,
    as_number,
    as_text,
    first_of,
    parse,
    read_text,
    split_frontmatter,
)
from app.skill_format.evals.model import Case, Check, Suite, Target, Unreadable
from app.text import quoted

_MAIN_FILES = ("prompt.md", "case.yaml", "case.yml", "criteria.json")
_NOT_CASES = ("evals/files/", "evals/results/", "evals/harbor/", "evals/environment/")
_ORDER = ("before", "after")
_TARGETS: dict[str, Target] = {"trace": "actions", "mock_calls": "actions", "files": "files"}


def case_folders(paths: list[str]) -> list[str]:
    places = (posixpath.split(path) for path in paths if not path.startswith(_NOT_CASES))
    found = (top for top, name in places if name in _MAIN_FILES and top.startswith("evals/"))
    return list(dict.fromkeys(found))


def read_case_folder(suite: Suite, folder: str, files: Mapping[str, bytes]) -> None:
    """The keys of `files` are paths relative to `folder`."""
    name = folder.removeprefix("evals/")
    if "criteria.json" in files:
        case = _scenario(name, files)
    else:
        case = _plugin_case(suite, folder, name, files)
    if not case.prompt:
        raise Unreadable("it has no prompt")
    suite.cases.append(case)


def _scenario(name: str, files: Mapping[str, bytes]) -> Case:
    criteria = as_fields(parse("criteria.json", read_text(files["criteria.json"])))
    checks = [
        Check(text, weight=as_number(item.get("max_score")) or 1)
        for item in map(as_fields, as_list(criteria.get("checklist"))[:MAX_CHECKS])
        if (text := as_text(first_of(item, "description", "name")))
    ]
    return Case(name, as_text(read_text(files.get("task.md", b""))), checks=tuple(checks))


def _plugin_case(suite: Suite, folder: str, name: str, files: Mapping[str, bytes]) -> Case:
    settings_file = files.get("case.yaml") or files.get("case.yml")
    settings = as_fields(parse("case.yaml", read_text(settings_file))) if settings_file else {}
    front, body = split_frontmatter(read_text(files.get("prompt.md", b"")))
    settings = settings | as_fields(settings.get("execution")) | front
    case = Case(
        as_text(settings.get("name")) or name, as_text(body.strip() or settings.get("prompt"))
    )
    context = as_fields(settings.get("context"))
    if needed := next((key for key in ("scaffold_script", "history_file") if context.get(key)), ""):
        suite.warn(f"{folder}, but for its prompt,", f"Skillyard does not run its `{needed}`")
        return case
    checks = []
    for grader in _graders(settings, files)[:MAX_CHECKS]:
        try:
            checks.append(_check(grader))
        except Unreadable as cause:
            suite.warn(f"The grader {quoted(as_text(grader.get('name')))} of {folder}", cause)
    return replace(
        case,
        expected=as_text(settings.get("expected_outcome")),
        checks=tuple(checks),
        files=tuple(f"{folder}/{as_text(added)}" for added in as_list(context.get("add_dirs"))),
        is_negative=any(check.tools == ("Skill",) and check.most == 0 for check in checks),
    )


def _graders(settings: dict[str, Any], files: Mapping[str, bytes]) -> list[dict[str, Any]]:
    graders = list(map(as_fields, as_list(settings.get("graders"))))
    for path, content in files.items():
        if path.startswith("graders/") and path.endswith(".md"):
            front, body = split_frontmatter(read_text(content))
            graders.append({"name": path[len("graders/") : -len(".md")], "body": body} | front)
    return graders


def _check(grader: dict[str, Any]) -> Check:
    where = first_of(grader, "target", "focus")
    path = as_text(as_fields(where).get("path"))
    weight = as_number(grader.get("weight"))
    check = Check(
        as_text(grader.get("name")),
        target="files" if path else _TARGETS.get(as_text(where), "answer"),
        path=path,
        weight=1 if weight is None else weight,
        with_only=grader.get("arm") == "with-only",
    )
    match kind := as_text(grader.get("type")):
        case "llm" if rubric := as_text(first_of(grader, "criteria", "body")):
            return replace(check, text=rubric)
        case "regex":
            source = as_text(first_of(grader, "pattern", "body"))
            pattern = patterns.checked(source, as_text(grader.get("flags")))
            least, most = _matches_wanted(as_text(grader.get("match")))
            return replace(check, kind="pattern", pattern=pattern, least=least, most=most)
        case "tool_used":
            return _tool_used(check, grader)
        case "tool_order":
            order = [as_fields(grader.get(key)).get("tool", grader.get(key)) for key in _ORDER]
            return replace(check, kind="tool_order", tools=tuple(map(as_text, order)))
        case "file_exists":
            check = replace(check, kind="file_exists", pattern=as_text(grader.get("path")))
            return replace(check, least=0, most=0) if grader.get("exists") is False else check
    raise Unreadable(f"Skillyard cannot grade its type, {quoted(kind)}, as it is written")


def _tool_used(check: Check, grader: dict[str, Any]) -> Check:
    source = as_text(grader.get("input_match"))
    least, most = as_number(grader.get("min")), as_number(grader.get("max"))
    return replace(
        check,
        kind="tool_used",
        tools=(as_text(grader.get("tool")),),
        pattern=source and patterns.checked(source),
        least=int(most != 0 if least is None else least),
        most=None if most is None else int(most),
    )


def _matches_wanted(match: str) -> tuple[int, int | None]:
    count = "0" if match == "not_contains" else match.removeprefix("count:").strip()[:6]
    return (int(count), int(count)) if count.isdecimal() else (1, None)
