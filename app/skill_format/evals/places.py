"""Which files of a skill belong to its evals, and which of those an agent under test may get."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from app.skill_format.evals.model import Case
from app.skill_format.files import SKILL_MD, File

_DATA = r"\.(?:jsonl?|ya?ml)"
_KNOWN_NAME = rf"(?:evals|[^/]*trigger[-_](?:evals?|queries)[^/]*|eval[-_](?:queries|set)){_DATA}"
# skill-creator keeps its results, which quote the checks, in a workspace.
_EVAL_FILE = re.compile(rf"evals/.*|[^/]+-workspace/iteration-.*|(?:.*/)?{_KNOWN_NAME}", re.I)
_CASE_LIST = re.compile(rf"evals/[^/]+{_DATA}|(?:eval/|tests/)?{_KNOWN_NAME}", re.I)
_ANSWER_KEY = re.compile(
    rf"(?:.*/)?{_KNOWN_NAME}|[^/]+-workspace/.*|evals/(?:results/.*|eval\.md|grader\.\w+)"
    r"|evals/(?:.*/)?(?:graders/.*|case\.ya?ml|prompt\.md|criteria\.json)",
    re.I,
)
# An agent loads permissions, hooks and skills from these paths, so they cannot be a case's inputs.
_AGENT_CONFIGURATION = re.compile(
    r"(?:.*/)?\.(?:claude|codex|agents|cursor|mcp\.json)(?:/.*)?", re.I
)
_INPUT_FOLDER = re.compile(r"\Aevals/(?:files/)?", re.I)


def is_eval_file(path: str) -> bool:
    return bool(_EVAL_FILE.fullmatch(path))


def may_list_cases(path: str) -> bool:
    return bool(_CASE_LIST.fullmatch(path))


def must_list_cases(path: str) -> bool:
    """Whether the name promises cases. Other data files may hold none without a warning."""
    return bool(re.fullmatch(_KNOWN_NAME, posixpath.basename(path), re.I))


def without_evals(files: Sequence[File]) -> list[File]:
    return [file for file in files if not is_eval_file(file.path)]


def named_by(name: str, paths: Sequence[str]) -> list[str]:
    """The paths that an entry of a case's `files` means: one file, or all in a folder."""
    name = posixpath.normpath(name.replace("\\", "/"))
    for start in (name, f"evals/{name}", f"evals/files/{name}"):
        if found := [path for path in paths if path == start or path.startswith(f"{start}/")]:
            return found
    return []


def may_be_input(path: str) -> bool:
    is_skill = posixpath.basename(path).lower() == SKILL_MD.lower() and not is_eval_file(path)
    return not (is_skill or _ANSWER_KEY.fullmatch(path) or _AGENT_CONFIGURATION.fullmatch(path))


def inputs_of(case: Case, files: Sequence[File]) -> list[File]:
    """The case's input files, at the paths where its prompt expects them.

    A prompt names either `evals/files/a.csv` or just `a.csv`. So the folder is dropped, unless the
    prompt mentions `evals/` or two files would then collide.
    """
    inputs = [file for file in files if file.path in case.files]
    shortened = [replace(file, path=_INPUT_FOLDER.sub("", file.path)) for file in inputs]
    are_distinct = len({file.path.casefold() for file in shortened}) == len(inputs)
    return shortened if are_distinct and "evals/" not in case.prompt else inputs
