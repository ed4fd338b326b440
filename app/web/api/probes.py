import secrets

from fastapi import APIRouter, Request, Response
from fastapi.responses import JSONResponse, RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from app.access.credentials import authenticate
from app.infra import jobs
from app.skills import search_index
from app.web.http.authenticated_route import (
    CurrentCaller,
    CurrentRegistry,
    authenticated_router,
    bearer_token,
)
from app.web.http.client_source import CLIENT_PATH, client_archive
from app.web.http.prefix import path_prefix
from app.wire import Reply

open_router = APIRouter(tags=["health"])
router = authenticated_router("health")


class Health(Reply):
    status: str = "ok"


class RegistryStatus(Reply):
    jobs_pending: int


@open_router.get("/", include_in_schema=False)
async def describe(request: Request, registry: CurrentRegistry) -> Response:
    headers = {"Vary": "Accept"}
    if "text/html" in request.headers.get("accept", ""):
        return RedirectResponse(f"{path_prefix(registry.settings)}/console", 303, headers)
    links = {"openapi": "openapi.json", "api": "v1/", "console": "console"}
    return JSONResponse({"name": "Skillyard", **links}, headers=headers)


@open_router.get(CLIENT_PATH, include_in_schema=False)
def download_client() -> Response:
    """Needs no token, since installers send none and the source is public."""
    headers = {"Cache-Control": "no-cache"}
    return Response(client_archive(), media_type="application/zip", headers=headers)


@open_router.head("/healthz", include_in_schema=False)
@open_router.get("/healthz")
async def check_alive() -> Health:
    """The process is running."""
    return Health()


@open_router.head("/readyz", include_in_schema=False)
@open_router.get("/readyz")
def check_ready(registry: CurrentRegistry) -> Health:
    """The database and the embedding model answer.

    While a remote model is down the status is `degraded`, and still 200: search falls back to
    keywords, and every other replica would be in the same state.
    """
    return Health(status="ok" if search_index.can_embed(registry) else "degraded")


@open_router.get("/metrics", include_in_schema=False)
def get_metrics(request: Request, registry: CurrentRegistry) -> Response:
    # Metrics have their own token, so that Prometheus needs no admin's token and can still scrape
    # while the database is down.
    given, own = bearer_token(request), registry.settings.metrics_token
    if not (own and secrets.compare_digest(given.encode(), own.get_secret_value().encode())):
        authenticate(registry, given).require("admin")
    text = generate_latest(request.app.state.metrics.collectors)
    return Response(text, media_type=CONTENT_TYPE_LATEST)


@router.get("/status")
def get_status(registry: CurrentRegistry, caller: CurrentCaller) -> RegistryStatus:
    """For admins. `jobs_pending` is 0 when all background work has settled."""
    caller.require("admin")
    with registry.db.read() as session:
        return RegistryStatus(jobs_pending=jobs.count_pending(session))
