"""One version, with all that a decision on it needs; its files; and the decision."""

from collections import defaultdict
from dataclasses import dataclass

from fastapi import Response

from app.errors import Conflict
from app.evidence.trials.alerts import dismiss_alert
from app.evidence.trials.restart import restart_trial
from app.evidence.utility.version_scores import get_utility
from app.infra.db.paging import PageRequest
from app.learning.induction.sources import list_sources
from app.retrieval.pull.call_graph import get_calls
from app.skill_format import SKILL_MD
from app.skills.diff import DiffQuery, diff_versions
from app.skills.downloads import get_archive, get_file
from app.skills.lookup import SkillPath
from app.skills.read import get_version, list_versions
from app.skills.review import Verdict, decide_one
from app.skills.test_runs.results import read_report
from app.skills.test_runs.versions import rerun_tests
from app.skills.trial_candidates import promote
from app.skills.views import FindingView, VersionDetail
from app.web.console.confirmation import confirm
from app.web.console.numbered_lines import (
    Line,
    Patch,
    around_findings,
    as_text,
    number_lines,
    read_patches,
)
from app.web.console.pages.evals import evals_of
from app.web.console.pages.review import DONE, next_in_queue, now_served
from app.web.console.request import ConsoleRequest
from app.web.console.signed_in_route import (
    VERSION,
    CurrentRequest,
    NumberInPath,
    SkillInPath,
    console_router,
)
from app.web.http.attachments import attachment

_MAX_EXCERPTED_FILES = 10
_MAX_SOURCES = 8
_LINES_PER_PAGE = 2000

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
        patches=_patches(console, skill, version, base),
        tests=read_report(*about) if version.tests.state != "none" else None,
        utility=get_utility(*about) if version.utility is not None else None,
        sources=list_sources(*about, PageRequest(limit=_MAX_SOURCES)) if has_sources else None,
        graph=get_calls(*about),
        **evals_of(console, skill, number),
    )


@router.post(VERSION + "/decision")
def decide(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    # The version may have gained holds while the page was open. The decision overrides only those
    # that the page showed.
    shown = console.form.get("holds")
    verdict = console.parse(Verdict, overrides=None if shown is None else str(shown).split())
    _confirm_decision(console, f"{skill.name} version {number}", verdict.decision)
    goes_on = verdict.decision in ("approve", "reject")
    own_page = console.path.removesuffix("/decision")
    following = next_in_queue(console, own_page) if goes_on else console.came_from
    try:
        state = decide_one(console.registry, console.caller, skill, number, verdict)
    except Conflict as error:
        if error.code == "risk_changed":
            return console.redirect(own_page, error.detail)
        version = get_version(console.registry, console.caller, skill, number)
        return console.page("skills/conflict.html", status=409, error=error, version=version)
    notice = f"{DONE[verdict.decision]} {state.name} version {number}."
    if state.rollout == "candidate":
        notice += " It waits in a trial, and sync and feeds give it only once it takes over."
    return console.redirect(following, f"{notice} {now_served(state)}")


@router.post(VERSION + "/promote")
def promote_version(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    state = promote(console.registry, console.caller, skill, number)
    return console.back(f"Promoted version {number}. {now_served(state)}")


@router.post(VERSION + "/restart-trial")
def restart(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    restart_trial(console.registry, console.caller, skill, number)
    return console.back(f"A new trial of version {number} has begun.")


@router.post(VERSION + "/dismiss-alert")
def dismiss(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    state = dismiss_alert(console.registry, console.caller, skill, number)
    return console.back(f"Dismissed the alert. {now_served(state)}")


@router.post(VERSION + "/tests")
def run_tests_again(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    rerun_tests(console.registry, console.caller, skill, number)
    return console.back("The tests are queued.")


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


def _confirm_decision(console: ConsoleRequest, version: str, decision: str) -> None:
    console.caller.require("reviewer")
    if decision == "yank":
        confirm(console, f"Take {version} out of search?", yes="Yank")
    elif decision == "quarantine":
        confirm(console, f"Keep {version} from every agent?", yes="Quarantine")
    elif decision == "approve" and (risks := console.form.get("risks")):
        question = f"Approve {version} despite {risks}?"
        confirm(console, question, "This goes in the audit log.", yes="Approve")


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


def _patches(
    console: ConsoleRequest, skill: SkillPath, version: VersionDetail, base: int
) -> list[Patch]:
    if not base and len(version.files) == 1:
        return []
    query = DiffQuery.model_validate({"from": base, "to": version.version})
    files = diff_versions(console.registry, console.caller, skill, query).files
    # A new skill's SKILL.md is on the page already.
    return read_patches([file for file in files if base or file.path != SKILL_MD])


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
