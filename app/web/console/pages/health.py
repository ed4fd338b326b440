"""A library's health."""

from fastapi import Response

from app.evidence.health.read import get_health
from app.evidence.trials.transfer import TransferQuery
from app.evidence.utility.formula import MIN_TASKS
from app.retrieval.search.unanswered import unanswered_by_namespace
from app.web.console.routing import CurrentVisit, console_router

router = console_router()


@router.get("/health")
def show_health(visit: CurrentVisit) -> Response:
    query = visit.parse(TransferQuery)
    health = get_health(visit.registry, visit.caller, query.namespace, unanswered_by_namespace)
    return visit.page(
        "health.html", health=health, survey=health.survey, by=query.by, min_tasks=MIN_TASKS
    )
