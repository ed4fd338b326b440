"""The web console. A page parses, calls the same use cases as the API, and renders a template."""

from app.web.console import assets
from app.web.console.pages import (
    admin,
    decisions,
    episodes,
    evals,
    health,
    namespaces,
    people,
    review,
    search,
    sign_in,
    single_sign_on,
    skills,
    start,
    tokens,
    usage,
    versions,
    webhooks,
)

ROUTERS = [
    assets.router,
    sign_in.open_router,
    sign_in.router,
    start.router,
    single_sign_on.open_router,
    review.router,
    skills.router,
    versions.router,
    decisions.router,
    evals.router,
    health.router,
    usage.router,
    search.router,
    episodes.router,
    admin.router,
    namespaces.router,
    tokens.router,
    people.router,
    webhooks.router,
    # This router matches every other path under /console, so it must come last.
    sign_in.last_router,
]
