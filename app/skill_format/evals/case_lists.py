"""Files that list cases: `evals.json` in all its shapes, and trigger files."""

from typing import Any

from app.skill_format.evals import patterns
from app.skill_format.evals.documents import as_fields, as_list, as_text, first_of
from app.skill_format.evals.model import Case, Check, Suite, Unreadable
from app.text import quoted

MAX_CASES = 200
MAX_CHECKS = 50

_LISTS = ("evals", "cases", "queries")
_PROMPTS = ("prompt", "question", "task", "query")
_CHECKS = ("assertions", "expectations", "expected_behavior")
_PATTERN_TYPES = ("contains_pattern", "regex", "matches")
_PHRASE_TYPES = ("contains_phrase", "contains")


def entries_of(document: object) -> list[Any]:
    """The document's cases, unparsed. Empty if the document holds something other than cases."""
    fields = as_fields(document)
    if first_of(fields, *_PROMPTS) and not first_of(fields, *_LISTS):
        return [document]
    entries = document if isinstance(document, list) else as_list(first_of(fields, *_LISTS))
    return entries if any(first_of(as_fields(entry), *_PROMPTS) for entry in entries) else []


def read_case_list(suite: Suite, path: str, document: object, skill: str) -> None:
    entries = [as_fields(entry) for entry in entries_of(document)]
    if not entries and document != [] and [] not in map(as_fields(document).get, _LISTS):
        raise Unreadable("it has no case with a `prompt`, `question`, `task` or `query`")
    own_names = _own_names(as_fields(document), entries, skill)
    for place, entry in enumerate(entries[: MAX_CASES + 1], 1):
        id = as_text(first_of(entry, "id", "name")) or str(place)
        where = f"Case {quoted(id, 40)} of {path}"
        if not (prompt := as_text(first_of(entry, *_PROMPTS))):
            suite.warn(where, "it has no prompt")
            continue
        also_fits = tuple(map(as_text, as_list(entry.get("acceptable_skills"))))
        suite.cases.append(
            Case(
                id=id,
                prompt=prompt,
                expected=as_text(first_of(entry, "expected_output", "ground_truth")),
                checks=_checks(suite, where, entry),
                files=tuple(map(_path_of, as_list(entry.get("files")))),
                is_negative=_is_negative(entry, own_names),
                also_fits=also_fits,
            )
        )


def _own_names(top: dict[str, Any], entries: list[dict[str, Any]], skill: str) -> set[str]:
    """The names that mean this skill in its cases, which were often written before a rename."""
    named = {as_text(entry.get("expected_skill")) for entry in entries} - {""}
    own = {skill, as_text(first_of(top, "skill_name", "skill"))}
    if named & own:
        return own
    if len(named) == 1 and all("expected_skill" in entry for entry in entries):
        return own | named
    return own | {name for name in named if skill.endswith(f"-{name}")}


def _is_negative(entry: dict[str, Any], own_names: set[str]) -> bool:
    if as_text(entry.get("should_trigger")).lower() in ("false", "no", "0"):
        return True
    if "expected_skill" not in entry:
        return False
    fitting = map(
        as_text, as_list(entry["expected_skill"]) + as_list(entry.get("acceptable_skills"))
    )
    return not (own_names - {""}).intersection(fitting)


def _path_of(file: object) -> str:
    return as_text(as_fields(file).get("path", file))


def _checks(suite: Suite, where: str, entry: dict[str, Any]) -> tuple[Check, ...]:
    written = [check for key in _CHECKS for check in as_list(entry.get(key))]
    written += [f"It does not do this: {as_text(ban)}" for ban in as_list(entry.get("must_not"))]
    if len(written) > MAX_CHECKS:
        suite.warn(f"{where}, past check {MAX_CHECKS},", "that is the limit")
    checks = []
    for place, check in enumerate(written[:MAX_CHECKS], 1):
        try:
            checks.append(_check(check if isinstance(check, dict) else {"text": check}))
        except Unreadable as cause:
            suite.warn(f"{where}, check {place},", cause)
    return tuple(dict.fromkeys(checks))


def _check(fields: dict[str, Any]) -> Check:
    text = as_text(first_of(fields, "text", "description", "assertion", "name"))
    written_type = as_text(fields.get("type"))
    kind = written_type.removeprefix("not_")
    value = first_of(fields, "pattern", "phrase", "value")
    # Spaces at the ends of a pattern are part of it.
    source = value if isinstance(value, str) and value.isprintable() else as_text(value)
    if kind in _PATTERN_TYPES or ("pattern" in fields and kind in ("", *_PHRASE_TYPES)):
        pattern = patterns.checked(source, as_text(fields.get("flags")))
    elif kind in _PHRASE_TYPES or ("phrase" in fields and not kind):
        pattern = patterns.of_phrase(source)
    elif text:
        return Check(text)
    else:
        raise Unreadable("it has no text")
    if kind != written_type:
        return Check(text or f"Does not contain {source}", "pattern", pattern, least=0, most=0)
    return Check(text or f"Contains {source}", "pattern", pattern)
