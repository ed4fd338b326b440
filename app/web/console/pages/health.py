"""A library's health."""

from fastapi import Response

from app.evidence.health.read import get_health
from app.evidence.trials.transfer import TransferQuery
from app.evidence.utility.formula import MIN_TASKS
from app.retrieval.search.unanswered import unanswered_by_namespace
from app.web.console.signed_in_route import CurrentRequest, console_router

router = console_router()


@router.get("/health")
def show_health(console: CurrentRequest) -> Response:
    query = console.parse(TransferQuery)
    health = get_health(console.registry, console.caller, query.namespace, unanswered_by_namespace)
    return console.page(
        "health.html", health=health, figures=health.figures, by=query.by, min_tasks=MIN_TASKS
    )
