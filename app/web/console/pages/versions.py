"""One version, with all that a decision on it needs; its changes; and its files."""

from collections import defaultdict
from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import Query, Response

from app.evidence.utility.version_scores import get_utility
from app.infra.db.paging import PageRequest
from app.learning.induction.sources import list_sources
from app.retrieval.pull.call_graph import get_calls
from app.skill_format import SKILL_MD
from app.skills.diff import Comparison, Diff, DiffQuery, diff_skills, diff_versions
from app.skills.downloads import get_archive, get_file
from app.skills.lookup import SkillPath
from app.skills.read import get_version, list_versions
from app.skills.test_runs.results import read_report
from app.skills.views import FindingView, VersionDetail
from app.web.console.numbered_lines import (
    Line,
    around_findings,
    as_text,
    number_lines,
)
from app.web.console.pages.evals import evals_of
from app.web.console.patches import Changes, page_of_changes, page_of_patch
from app.web.console.request import ConsoleRequest
from app.web.console.signed_in_route import (
    SKILL,
    VERSION,
    CurrentRequest,
    NumberInPath,
    SkillInPath,
    console_router,
)
from app.web.http.attachments import attachment
from app.wire import MAX_INT32

_MAX_EXCERPTED_FILES = 10
_MAX_SOURCES = 8
_LINES_PER_PAGE = 2000

Start = Annotated[int, Query(ge=0, le=MAX_INT32)]

router = console_router()


@dataclass(frozen=True)
class Flagged:
    path: str
    lines: list[Line]
    # The findings that are on none of `lines`.
    others: list[FindingView]


@router.get(VERSION)
def show_version(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    about = (console.registry, console.caller, skill, number)
    version = get_version(*about)
    base = _base(console, skill, version)
    has_sources = version.origin is not None and console.caller.has_role("reviewer")
    return console.page(
        "skills/version.html",
        version=version,
        base=base,
        frontmatter=_frontmatter(get_file(*about, SKILL_MD).content.decode(), version.body),
        flagged=_flagged(console, skill, version),
        since_rejection=_since_rejection(console, skill, version),
        changes=_changes(console, skill, version, base),
        tests=read_report(*about) if version.tests.state != "none" else None,
        utility=get_utility(*about) if version.utility is not None else None,
        sources=list_sources(*about, PageRequest(limit=_MAX_SOURCES)) if has_sources else None,
        graph=get_calls(*about),
        **evals_of(console, skill, number),
    )


@router.get(VERSION + "/diff")
def show_diff(
    console: CurrentRequest, skill: SkillInPath, number: NumberInPath, start: Start = 0
) -> Response:
    """Every changed file, from the one at `start`; or one file's patch, from that character."""
    version = get_version(console.registry, console.caller, skill, number)
    base = console.query.get("from") or _base(console, skill, version)
    query = console.parse(
        DiffQuery, **{"from": base, "to": number, "path": console.query.get("file")}
    )
    diff = diff_versions(console.registry, console.caller, skill, query)
    return _diff_page(console, version, diff, start)


@router.get(SKILL + "/compare")
def compare_skills(console: CurrentRequest, skill: SkillInPath, start: Start = 0) -> Response:
    """Like `show_diff`, between this skill and another, such as the two of a proposed merge."""
    version = get_version(console.registry, console.caller, skill)
    query = console.parse(Comparison, path=console.query.get("file"))
    diff = diff_skills(console.registry, console.caller, skill, query)
    return _diff_page(console, version, diff, start, against=query.against)


@router.get(VERSION + "/files/{path:path}")
def show_file(
    console: CurrentRequest, skill: SkillInPath, number: NumberInPath, path: str, line: int = 1
) -> Response:
    about = (console.registry, console.caller, skill, number)
    version, content = get_version(*about), get_file(*about, path).content
    findings = [finding for finding in version.findings if finding.file == path]
    text = as_text(path, content)
    lines = number_lines(text, findings) if text else []
    start = max(min(line, len(lines)) - 1, 0) // _LINES_PER_PAGE * _LINES_PER_PAGE
    return console.page(
        "skills/file.html",
        version=version,
        path=path,
        size=len(content),
        lines=lines[start : start + _LINES_PER_PAGE],
        line_count=len(lines),
    )


@router.get(VERSION + "/raw/{path:path}")
def download_file(
    console: CurrentRequest, skill: SkillInPath, number: NumberInPath, path: str
) -> Response:
    download = get_file(console.registry, console.caller, skill, number, path)
    return attachment(console.request, download, "application/octet-stream")


@router.get(VERSION + "/archive")
def download_archive(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    download = get_archive(console.registry, console.caller, skill, number)
    return attachment(console.request, download, "application/zip")


def _diff_page(
    console: ConsoleRequest, version: VersionDetail, diff: Diff, start: int, **context: Any
) -> Response:
    is_one_file = "file" in console.query and diff.files
    patch = page_of_patch(diff.files[0], start) if is_one_file else None
    return console.page(
        "skills/diff.html",
        version=version,
        base=diff.from_version,
        patch=patch,
        changes=page_of_changes([] if patch else diff.files, start),
        **context,
    )


def _frontmatter(source: str, body: str) -> str:
    return source.replace("\r\n", "\n").removesuffix(body.replace("\r\n", "\n")).strip()


def _base(console: ConsoleRequest, skill: SkillPath, version: VersionDetail) -> int:
    """The version to compare with: the served one, or for the served one its approved predecessor.

    It is 0 if there is none. It is never an unapproved version, since content that was refused
    there would then not show as a change.
    """
    if version.awaits_review and version.status == "approved":
        # An approved version returns to the queue when no approval covers its permissions. Earlier
        # versions may have had the same permissions, which a diff would hide, so the whole version
        # is shown.
        return 0
    if not version.served:
        return version.served_version or 0
    history = list_versions(console.registry, console.caller, skill, PageRequest(limit=20))
    earlier = (item for item in history.items if item.version < version.version)
    return next((item.version for item in earlier if item.status == "approved"), 0)


def _changes(
    console: ConsoleRequest, skill: SkillPath, version: VersionDetail, base: int
) -> Changes:
    if not base and len(version.files) == 1:
        return page_of_changes([])
    query = DiffQuery.model_validate({"from": base, "to": version.version})
    files = diff_versions(console.registry, console.caller, skill, query).files
    # A new skill's SKILL.md is on the page already.
    return page_of_changes([file for file in files if base or file.path != SKILL_MD])


def _since_rejection(
    console: ConsoleRequest, skill: SkillPath, version: VersionDetail
) -> Changes | None:
    if version.rejection is None or version.rejection.version == version.version:
        return None
    return _changes(console, skill, version, version.rejection.version)


def _flagged(console: ConsoleRequest, skill: SkillPath, version: VersionDetail) -> list[Flagged]:
    by_file = defaultdict(list)
    for finding in sorted(version.findings, key=lambda finding: not finding.blocking):
        by_file[finding.file].append(finding)
    paths, flagged = {file.path for file in version.files}, list[Flagged]()
    for path, findings in by_file.items():
        lines = []
        if path in paths and len(flagged) < _MAX_EXCERPTED_FILES:
            content = get_file(
                console.registry, console.caller, skill, version.version, path
            ).content
            lines = around_findings(text, findings) if (text := as_text(path, content)) else []
        shown = {line.number for line in lines}
        flagged.append(Flagged(path, lines, [one for one in findings if one.line not in shown]))
    return flagged
