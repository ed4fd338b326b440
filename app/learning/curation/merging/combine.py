"""A revision of the skill that stays, with all that only the merged one had.

What cannot be combined safely is carried as text, and named in a reason for the reviewer.
"""

from collections.abc import Iterator, Sequence

from app.learning.curation.merging.files import Placement, place_files
from app.learning.curation.merging.passages import new_paragraphs, resembling_sentences
from app.learning.curation.refinement.base_version import Base, Change
from app.learning.curation.refinement.fold_lessons import lessons_in, with_lessons, without_lessons
from app.skill_format import SKILL_MD, File, Limits
from app.skill_format.fields import metadata_of
from app.skill_format.frontmatter import read_document
from app.skill_format.skill_md import TITLE_KEY
from app.skill_format.statements import say_the_same
from app.skill_format.workflows import WORKFLOW_JSON, read_workflow, step_line, variable_line
from app.skill_format.yaml_writer import as_json
from app.skills.origins import Lineage
from app.text import quoted

_MAX_LISTED = 5
# These keys are not compared: the description is handled apart, and the old name still resolves.
_NAMING_KEYS = {"name", "description", f"metadata.{TITLE_KEY}"}


def combine(kept: Base, merged: Base, limits: Limits) -> Change | None:
    name = merged.path.name
    placement = place_files(_bundled(kept), _bundled(merged, without=_steps_file(merged)), name)
    files = [file for file in placement.placed if file not in kept.files]
    ours, theirs = _settings(kept, limits), _settings(merged, limits)
    settings = {key: value for key, value in theirs.items() if ours.get(key) != value}
    steps = _steps(merged) if _steps_file(merged) != _steps_file(kept) else []

    text = placement.with_new_paths(without_lessons(merged.body))
    paragraphs = new_paragraphs(without_lessons(kept.body), text, placement.is_named_in)
    # A promotion keeps lessons private by removing the lessons section, so the merged skill's
    # lessons must go into that section and no other.
    lessons = new_paragraphs(lessons_in(kept.body), lessons_in(merged.body))
    section = [
        *_introduction(kept, merged, placement.folder, files),
        *_listed("Its frontmatter had:", [f"{key}: {value}" for key, value in settings.items()]),
        *_listed("Its workflow was:", steps),
        *paragraphs,
    ]
    if not (section or lessons):
        return None
    body = with_lessons(kept.body, lessons).rstrip()
    unsettled = _to_settle(kept, placement, list(settings), bool(steps), [*paragraphs, *lessons])
    return Change(
        reasons=[
            f"{name} was merged into this skill. These are the parts that only it had.",
            *(f"To settle, from {name}: {matter}" for matter in unsettled),
        ],
        body="\n\n".join([body, f"## From {name}", *section] if section else [body]) + "\n",
        put=files,
        source=_lineage(merged),
    )


def refer_to(kept: Base, merged: Base, fault: str) -> Change:
    """A revision that only points to the merged skill, for when the two do not fit into one."""
    name, number = merged.path.name, merged.version.number
    return Change(
        reasons=[
            f"{name} was merged into this skill, but nothing of it could be carried over.",
            f"To settle, from {name}: {fault} Combine the two by hand, or reinstate it.",
        ],
        body=f"{kept.body.rstrip()}\n\n## From {name}\n\nSee version {number} of {name}.\n",
        source=_lineage(merged),
    )


def _introduction(kept: Base, merged: Base, folder: str, files: Sequence[File]) -> Iterator[str]:
    ours, theirs = (
        each.version.full_description or each.version.description for each in (kept, merged)
    )
    if not say_the_same(ours, theirs):
        yield f"It was described as: {' '.join(theirs.split())}"
    if folder:
        yield f"Its files are in `{folder}`. This section means those, and no others of their name."
    elif files:
        yield f"It brought {_some([f'`{file.path}`' for file in files])}."


def _to_settle(
    kept: Base, placement: Placement, keys: list[str], has_steps: bool, added: list[str]
) -> Iterator[str]:
    if alike := resembling_sentences(kept.body, "\n".join(added)):
        sentences = _some([quoted(sentence, 120) for sentence in alike])
        yield f"this skill says something like {sentences}. Both are kept, and they may disagree."
    if keys:
        yield (
            f"its frontmatter differs in {_some(list(map(quoted, keys)))}. That would apply to the "
            "whole skill, so it is only quoted in the text. Adopt what should hold."
        )
    if has_steps:
        yield "its workflow's steps are only quoted in the text. Add those that should be followed."
    if placement.folder:
        yield (
            f"some of its files have the names of others here, so all moved to {placement.folder}, "
            "where no tests are run. Check the paths in its text."
        )
    if paths := placement.naming_old_paths():
        yield f"the old paths are still written in {_some(paths)}."


def _bundled(skill: Base, without: File | None = None) -> list[File]:
    return [file for file in skill.files if file.path != SKILL_MD and file != without]


def _settings(skill: Base, limits: Limits) -> dict[str, str]:
    content = next(file.content for file in skill.files if file.path == SKILL_MD)
    document = read_document(content, limits.nesting)
    values = {entry.key: entry.value for entry in document.entries if entry.key != "metadata"}
    values |= {f"metadata.{key}": value for key, value in metadata_of(document).items()}
    return {key: as_json(value) for key, value in values.items() if key not in _NAMING_KEYS}


def _steps_file(skill: Base) -> File | None:
    found = (file for file in skill.files if file.path == WORKFLOW_JSON)
    return next(found, None) if skill.version.kind == "workflow" else None


def _steps(skill: Base) -> list[str]:
    if (file := _steps_file(skill)) is None:
        return []
    workflow = read_workflow(file.content)
    steps = (f"{number}. {step_line(step)}" for number, step in enumerate(workflow.steps, 1))
    return [*steps, *map(variable_line, workflow.variables)]


def _listed(lead_in: str, lines: Sequence[str]) -> list[str]:
    """The lines as an indented block. Unlike a fenced one, no text inside can end it."""
    block = "\n".join(f"    {part}" for line in lines for part in line.splitlines())
    return [lead_in, block] if lines else []


def _some(items: Sequence[str]) -> str:
    more = f" and {len(items) - _MAX_LISTED} more" if len(items) > _MAX_LISTED else ""
    return ", ".join(items[:_MAX_LISTED]) + more


def _lineage(merged: Base) -> Lineage:
    return Lineage(
        namespace=merged.path.namespace,
        name=merged.path.name,
        version=merged.version.number,
        digest=merged.version.digest,
    )
