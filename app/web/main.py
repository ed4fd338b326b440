"""Wiring: the ASGI application."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import cache, partial

from fastapi import FastAPI

from app.infra.registry import Registry
from app.web import api, console
from app.web.api.spec import build_spec
from app.web.http.error_replies import install_problem_handlers
from app.web.http.metrics import Metrics
from app.web.http.middleware import RequestMiddleware
from app.web.http.prefix import PathPrefix, path_prefix
from app.web.mcp.endpoint import Endpoint
from app.worker.runner import run_worker


def create_app(registry: Registry, *, with_worker: bool = True) -> FastAPI:
    mcp = Endpoint(registry)

    @asynccontextmanager
    async def lifespan(_app: FastAPI) -> AsyncIterator[None]:
        worker = asyncio.create_task(run_worker(registry)) if with_worker else None
        async with mcp.running():
            yield
        if worker:
            worker.cancel()
            with suppress(asyncio.CancelledError):
                await worker

    app = FastAPI(
        lifespan=lifespan,
        # The stock pages load their scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        # FastAPI's own telemetry could carry users' text, in errors, to an OTEL_* address.
        telemetry={"auto_configure": False, "tracing": False, "metrics": False, "logs": False},
    )
    app.state.registry = registry
    app.state.metrics = Metrics(registry)
    install_problem_handlers(app)
    app.add_middleware(
        RequestMiddleware, app.state.metrics, registry.settings.max_requests_in_flight
    )
    for router in (*api.ROUTERS, mcp.router, *console.ROUTERS):
        # `include_router` would build every route again, and add a level to each look-up.
        app.router.routes.extend(router.routes)
    if prefix := path_prefix(registry.settings):
        app.servers = [{"url": prefix}]
        app.add_middleware(PathPrefix, prefix, [getattr(route, "path", "") for route in app.routes])
    app.openapi = cache(partial(build_spec, app))  # type: ignore[method-assign]
    return app
