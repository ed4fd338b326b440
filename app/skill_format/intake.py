"""The three ways in (a SKILL.md, an archive, JSON fields), which all end in one `Package`."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar, get_args

from app.errors import Invalid
from app.skill_format.archives import read_archive
from app.skill_format.document import Document
from app.skill_format.fields import metadata_of, text_of
from app.skill_format.files import SKILL_MD, File, digest_of, in_order
from app.skill_format.model import Granularity, Kind, Limits, Notice, Package
from app.skill_format.names import slug_of_sentence, with_hash
from app.skill_format.paths import check_paths, check_totals, is_junk, junk_notices, normalised
from app.skill_format.permissions import permissions_in
from app.skill_format.skill_md import Naming, read_skill_md
from app.skill_format.workflows import WORKFLOW_JSON, Workflow, read_workflow, workflow_file
from app.skill_format.yaml_reader import Value
from app.skill_format.zipping import archive_size
from app.text import quoted

_KIND_KEY = "skillyard-kind"
_GRANULARITY_KEY = "skillyard-granularity"
_PYTEST_FILE = re.compile(r"tests/(?:.*/)?(?:test_[^/]*|[^/]*_test)\.py")
_UNSTORABLE = re.compile(r"[\x00\ud800-\udfff]")
_Choice = TypeVar("_Choice", bound=str)


def from_markdown(
    data: bytes, limits: Limits, *, name: str | None = None, folder: str | None = None
) -> Package:
    """`name` overrides the file's; `folder` is the fallback when the file has none."""
    return _assemble([File(SKILL_MD, data)], limits, Naming(name, folder), [])


def from_archive(
    data: bytes, limits: Limits, *, name: str | None = None, folder: str | None = None
) -> Package:
    files, notices = read_archive(data, limits)
    main = _find_skill_md(files)
    top, _, main_name = main.path.rpartition("/")
    if main_name != SKILL_MD:
        notices.append(Notice("file_renamed", f"{quoted(main_name)} was renamed {SKILL_MD}."))
    files = [
        replace(file, path=SKILL_MD if file is main else file.path.removeprefix(f"{top}/"))
        for file in files
    ]
    return _assemble(files, limits, Naming(name, folder, top.rpartition("/")[2]), notices)


def from_fields(
    limits: Limits,
    *,
    name: str | None,
    description: str,
    body: str,
    kind: Kind = "text",
    granularity: Granularity | None = None,
    files: Sequence[File] = (),
    metadata: Mapping[str, str] | None = None,
    workflow: Workflow | None = None,
) -> Package:
    notices: list[Notice] = []
    if workflow is not None:
        if kind not in ("text", "workflow"):
            raise Invalid("invalid_workflow", f"Only a workflow has steps, and this is a {kind}.")
        kind, files = "workflow", [*files, workflow_file(workflow)]

    def storable(text: str, field: str) -> str:
        text, count = _UNSTORABLE.subn(lambda m: "" if m[0] == "\0" else "\ufffd", text)
        if count:
            message = f"NUL characters or lone surrogates were cleaned from the {field}."
            notices.append(Notice("characters_removed", message))
        return text

    description = storable(description, "description")
    name = storable(name or "", "name").strip()
    derived = not name and bool(description.strip())
    if derived:
        name = slug_of_sentence(description)

    labels: dict[str, Value] = {
        storable(key, "metadata"): storable(value, "metadata")
        for key, value in sorted((metadata or {}).items())
    }
    if kind != "text":
        labels[_KIND_KEY] = kind
    if granularity:
        labels[_GRANULARITY_KEY] = granularity
    document = Document([], "\n" + storable(body, "body"))
    document.put("name", name)
    document.put("description", description)
    if labels:
        document.put("metadata", labels)

    bundled = [replace(file, path=normalised(file.path)) for file in files]
    if any(file.path.lower() == SKILL_MD.lower() for file in bundled):
        raise Invalid(
            "path_collision",
            f"{SKILL_MD} is made from the name, description and body, so it cannot be among the "
            "files. Leave it out, or send the whole folder as a zip.",
        )
    notices += junk_notices([file.path for file in bundled if is_junk(file.path)])
    bundled = [file for file in bundled if not is_junk(file.path)]
    package = _assemble([File(SKILL_MD, document.render()), *bundled], limits, Naming(), notices)
    return replace(package, source_name=description) if derived else package


def disambiguated(package: Package, limits: Limits) -> Package:
    """The same skill with a hash added to its name, for when another skill has the same slug."""
    name = with_hash(package.name, package.source_name)
    renamed = _assemble(package.files, limits, Naming(name), [])
    served = next(file.content for file in package.files if file.path == SKILL_MD)
    notice = Notice(
        "name_disambiguated",
        f"'{package.name}' belongs to a skill with a different original name, so "
        f"{quoted(package.source_name)} became '{name}'.",
    )
    return replace(
        renamed,
        source_name=package.source_name,
        full_description=package.full_description,
        original=package.original or served,
        warnings=(*package.warnings, notice),
    )


def _find_skill_md(files: Sequence[File]) -> File:
    """The shallowest SKILL.md, provided that every other file is beside or below it."""
    found = [file for file in files if file.path.rpartition("/")[2].lower() == SKILL_MD.lower()]
    if not found:
        raise Invalid(
            "skill_md_missing",
            f"The archive has no {SKILL_MD}. Pack the folder that holds the skill's {SKILL_MD}.",
        )
    main = min(found, key=lambda file: file.path.count("/"))
    prefix = main.path[: -len(SKILL_MD)]
    if outside := next((f for f in [*found, *files] if not f.path.startswith(prefix)), None):
        raise Invalid(
            "not_one_skill",
            f"{quoted(outside.path)} lies outside the folder of {quoted(main.path)}. Pack one "
            "skill's folder by itself, or load a tree of skills with `skillyard import`.",
        )
    return main


def _assemble(
    files: Sequence[File], limits: Limits, naming: Naming, notices: Sequence[Notice]
) -> Package:
    check_totals(len(files), 0, limits)
    check_paths(file.path for file in files)
    sent = next(file for file in files if file.path == SKILL_MD)
    skill = read_skill_md(sent.content, limits, naming)
    document = skill.document
    kinds: tuple[Kind, ...] = get_args(Kind)
    granularities: tuple[Granularity, ...] = get_args(Granularity)
    kind = _label(document, _KIND_KEY, kinds) or "text"
    granularity = _label(document, _GRANULARITY_KEY, granularities)
    files = [replace(file, content=skill.content) if file is sent else file for file in files]
    workflow = _take_workflow(files, document) if kind == "workflow" else None
    served = in_order(files)
    # The limit applies to the zip that is served, so that any download can be published again.
    check_totals(len(served), archive_size(served), limits)
    return Package(
        name=skill.name,
        source_name=skill.source_name,
        title=skill.title,
        description=skill.description,
        full_description=skill.full_description,
        body=document.body,
        kind=kind,
        granularity=granularity,
        files=served,
        original=None if skill.content == sent.content else sent.content,
        warnings=(*notices, *document.notices),
        digest=digest_of(served),
        permissions=permissions_in(document, served),
        has_tests=any(_PYTEST_FILE.fullmatch(file.path) for file in served),
        workflow=workflow,
    )


def _take_workflow(files: list[File], document: Document) -> Workflow | None:
    """Reads workflow.json, if there is one, and replaces it in `files` by its canonical form."""
    for at, file in enumerate(files):
        if file.path == WORKFLOW_JSON:
            workflow = read_workflow(file.content)
            files[at] = workflow_file(workflow)
            if files[at] != file:
                document.note("workflow_reformatted", f"{WORKFLOW_JSON} was reformatted.")
            return workflow
    return None


def _label(document: Document, key: str, choices: Sequence[_Choice]) -> _Choice | None:
    typed = text_of(metadata_of(document).get(key))
    choice = next((choice for choice in choices if choice == typed.strip().lower()), None)
    if typed and choice is None:
        message = f"metadata.{key} is {quoted(typed)}; only {', '.join(choices)} have a meaning."
        document.note("label_ignored", message)
    return choice
