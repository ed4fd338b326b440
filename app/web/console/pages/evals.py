"""Evals on a version's page, and the forms that start a run or add a case."""

from contextlib import suppress
from typing import Any

from fastapi import Response

from app.access.namespaces import get_namespace
from app.errors import NotFound
from app.evidence.evals.added_cases import NewCase, add_case, list_cases, remove_case
from app.evidence.evals.read import get_evals, get_run
from app.evidence.evals.runs import start_for_version
from app.evidence.evals.views import RunOptions
from app.infra.db.paging import PageRequest
from app.skill_format.evals.case_lists import MAX_CASES
from app.skills.lookup import SkillPath
from app.text import clean_text
from app.web.console.request import ConsoleRequest
from app.web.console.signed_in_route import (
    VERSION,
    CurrentRequest,
    NumberInPath,
    SkillInPath,
    console_router,
)

router = console_router()


def evals_of(console: ConsoleRequest, skill: SkillPath, number: int) -> dict[str, Any]:
    """What the page shows of a version's evals, with the outputs of one run.

    The query may name that run. Otherwise a complete run is preferred, and among those a run that
    the registry made.
    """
    about = (console.registry, console.caller)
    evals, shown, added = get_evals(*about, skill, number), None, []
    if evals.runs:
        asked = console.query.get("run")
        chosen = max(
            evals.runs,
            key=lambda run: (str(run.id) == asked, run.is_complete, run.source == "registry"),
        )
        with suppress(NotFound):  # Not every reader may see outputs.
            shown = get_run(*about, str(chosen.id))
    if console.caller.has_role("reviewer"):
        added = list_cases(*about, skill, PageRequest(limit=MAX_CASES)).items
    return {"evals": evals, "shown_run": shown, "added_cases": added}


@router.post(VERSION + "/evals")
def run_evals(console: CurrentRequest, skill: SkillInPath, number: NumberInPath) -> Response:
    run = start_for_version(console.registry, console.caller, skill, number, RunOptions())
    return console.back(f"The registry is making {run.attempts - run.graded:,} attempts.")


@router.post(VERSION + "/cases/{id:int}/remove")
def remove_added_case(
    console: CurrentRequest, skill: SkillInPath, number: NumberInPath, id: NumberInPath
) -> Response:
    remove_case(console.registry, console.caller, skill, id)
    return console.back("Removed the case.")


@router.post("/episodes/{namespace}/case")
def make_case(console: CurrentRequest, namespace: str) -> Response:
    skill = SkillPath(clean_text(namespace), clean_text(console.form.get("skill", "")).strip())
    console.caller.require("reviewer")
    get_namespace(console.registry, console.caller, skill.namespace)
    checks = [line for line in console.form.get("checks", "").splitlines() if line.strip()]
    add_case(console.registry, console.caller, skill, console.parse(NewCase, checks=checks))
    return console.back(f"Added the case to {skill.name}. Reviewers' evals now include it.")
