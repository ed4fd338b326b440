"""Reading all of a skill's eval files. What cannot be read becomes a warning, never an error."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from app.settings import KIB, MIB
from app.skill_format.evals import places
from app.skill_format.evals.case_folders import case_folders, read_case_folder
from app.skill_format.evals.case_lists import MAX_CASES, entries_of, read_case_list
from app.skill_format.evals.documents import parse, read_text
from app.skill_format.evals.model import Case, Suite, Unreadable
from app.skill_format.files import File
from app.skill_format.model import Notice
from app.text import quoted

MAX_PROMPT_CHARACTERS = 64 * KIB
_MAX_ID_CHARACTERS = 100
_MAX_INPUT_NAMES = 100
_MAX_WARNINGS = 10
# A data file whose name does not promise cases is parsed to see if it has any, until such files add
# up to this size. YAML is slower to parse, so its bytes count ten times.
_MAX_TRIED_BYTES = MIB


def read_suite(files: Sequence[File], skill: str) -> Suite:
    suite = Suite()
    own = {file.path: file.content for file in files if places.is_eval_file(file.path)}
    if not own:
        return suite
    lists = _read_lists(suite, own, skill)
    for folder in case_folders(list(own))[: MAX_CASES + 1]:
        inside = {
            path.removeprefix(f"{folder}/"): content
            for path, content in own.items()
            if path.startswith(f"{folder}/")
        }
        try:
            read_case_folder(suite, folder, inside)
        except Unreadable as cause:
            suite.warn(folder, cause)
    paths = [file.path for file in files]
    suite.cases = [_with_inputs(suite, case, paths, lists) for case in _within_limits(suite)]
    if (more := len(suite.warnings) - _MAX_WARNINGS) > 0:
        rest = Notice("evals_unreadable", f"The evals have {more:,} more such faults.")
        suite.warnings[_MAX_WARNINGS:] = [rest]
    return suite


def _read_lists(suite: Suite, own: dict[str, bytes], skill: str) -> set[str]:
    """Adds the listed cases to `suite`. Returns the files that hold cases or were not parsed."""
    candidates = sorted(filter(places.may_list_cases, own), key=lambda path: "trigger" in path)
    lists, room = set(candidates), _MAX_TRIED_BYTES
    for path in candidates:
        is_certain = places.must_list_cases(path)
        if not is_certain:
            room -= len(own[path]) * (1 if ".json" in path.lower() else 10)
        if len(suite.cases) > MAX_CASES or (room < 0 and not is_certain):
            continue
        try:
            document = parse(path, read_text(own[path]))
            if is_certain or entries_of(document):
                read_case_list(suite, path, document, skill)
            else:
                lists.remove(path)
        except Unreadable as cause:
            suite.warn(path, cause)
    return lists


def _within_limits(suite: Suite) -> list[Case]:
    """Drops the cases that are over a limit, and gives each of the rest a unique id."""
    if len(suite.cases) > MAX_CASES:
        suite.warn(f"What follows case {MAX_CASES} of the evals", "that is the limit")
    kept: dict[str, Case] = {}
    uses = Counter[str]()
    for case in suite.cases[:MAX_CASES]:
        id = written = " ".join(case.id.split())[:_MAX_ID_CHARACTERS]
        if len(case.prompt) > MAX_PROMPT_CHARACTERS:
            suite.warn(f"Case {quoted(id, 40)}", "its prompt is over 64 KiB; put data in `files`")
            continue
        while id in kept:
            uses[written] += 1
            id = f"{written} ({uses[written] + 1})"
        kept[id] = replace(case, id=id)
    return list(kept.values())


def _with_inputs(suite: Suite, case: Case, paths: list[str], lists: set[str]) -> Case:
    inputs = []
    for name in case.files[:_MAX_INPUT_NAMES]:
        named = places.named_by(name, paths)
        allowed = [path for path in named if path not in lists and places.may_be_input(path)]
        inputs += allowed
        if not allowed:
            cause = (
                "it would give the agent the skill, the answers or other permissions"
                if named
                else "the skill has no such file"
            )
            suite.warn(f"The input {quoted(name)} of case {quoted(case.id, 40)}", cause)
    return replace(case, files=tuple(dict.fromkeys(inputs)))
