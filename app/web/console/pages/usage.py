"""Who uses which skill."""

from fastapi import Response

from app.evidence.usage.overview import get_overview
from app.evidence.usage.views import OverviewQuery
from app.web.console.charts import usage_chart
from app.web.console.signed_in_route import CurrentRequest, console_router

router = console_router()


@router.get("/usage")
def show_usage(console: CurrentRequest) -> Response:
    overview = get_overview(console.registry, console.caller, console.parse(OverviewQuery))
    return console.page("usage.html", usage=overview, chart=usage_chart(overview.days))
