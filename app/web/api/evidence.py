from typing import Annotated

from fastapi import Query

from app.evidence.impact import read as impact
from app.evidence.impact.views import Impact, ImpactQuery
from app.evidence.trials import alerts, read, restart, transfer
from app.evidence.trials.alerts import Alert, AlertsQuery
from app.evidence.trials.transfer import Transfer, TransferQuery
from app.evidence.trials.views import Evidence
from app.evidence.usage import read as usage
from app.evidence.usage.views import SkillUsage, UsageQuery
from app.infra.db.paging import Page
from app.skills.trial_candidates import promote
from app.skills.views import VersionState
from app.web.api.paths import SKILL, VERSION, NumberInPath, SkillInPath
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("evidence")


@router.get(SKILL + "/evidence")
def get_evidence(registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath) -> Evidence:
    """What trials and reports say of the version served last."""
    return read.get_evidence(registry, caller, skill)


@router.get(VERSION + "/evidence")
def get_version_evidence(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, number: NumberInPath
) -> Evidence:
    return read.get_evidence(registry, caller, skill, number)


@router.post(VERSION + "/promote", responses={409: {}})
def promote_version(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, number: NumberInPath
) -> VersionState:
    """Let a candidate take over without its trial, or after losing it. For reviewers."""
    return promote(registry, caller, skill, number)


@router.post(VERSION + "/restart-trial", responses={409: {}})
def restart_trial(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, number: NumberInPath
) -> VersionState:
    """Try the served version afresh, or one that may replace it. For reviewers."""
    return restart.restart_trial(registry, caller, skill, number)


@router.post(VERSION + "/dismiss-alert", responses={409: {}})
def dismiss_alert(
    registry: CurrentRegistry, caller: CurrentCaller, skill: SkillInPath, number: NumberInPath
) -> VersionState:
    """End its alert and its warning. Principals that it harmed stay without it. For reviewers."""
    return alerts.dismiss_alert(registry, caller, skill, number)


@router.get("/alerts")
def list_alerts(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[AlertsQuery, Query()]
) -> Page[Alert]:
    """Harm that too few principals confirm, and candidates that look worse. For reviewers."""
    return alerts.list_alerts(registry, caller, query)


@router.get("/impact")
def get_impact(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[ImpactQuery, Query()]
) -> Impact:
    """What a namespace's skills together do to success and cost, measured by its `holdout`."""
    return impact.get_impact(registry, caller, query)


@router.get("/transfer")
def get_transfer(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[TransferQuery, Query()]
) -> Transfer:
    """How the skills that one agent or model published do for each of the others."""
    return transfer.get_transfer(registry, caller, query)


@router.get("/usage")
def list_usage(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[UsageQuery, Query()]
) -> Page[SkillUsage]:
    """How many episodes were offered each skill in a period, and how many used it. By name."""
    return usage.list_usage(registry, caller, query)
