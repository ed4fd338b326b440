from collections.abc import Callable
from typing import Annotated, TypeVar
from weakref import WeakValueDictionary

from anyio import CapacityLimiter, Semaphore, current_time, sleep, to_thread
from anyio.lowlevel import RunVar
from fastapi import APIRouter, Query, Request, Response
from fastapi.responses import JSONResponse

from app.errors import TooManyRequests
from app.infra.db.paging import Page
from app.skills.feeds import manage, read
from app.skills.feeds.manage import CreatedFeed, FeedsQuery, FeedView, NewFeed
from app.skills.feeds.read import FeedPath
from app.web.api.paths import NumberInPath
from app.web.http.attachments import attachment
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

# An installer asks for every archive at once, and silently drops each one that is refused. So feed
# requests wait instead: first in their feed's queue, then for a few threads kept apart from search.
_READER_THREADS = 4
_THREADS_PER_FEED = 2
_MAX_WAIT_SECONDS = 240  # Node gives up on a reply after 300 s.
_CLIENT_LEFT = 499
_readers = RunVar[CapacityLimiter]("feed_readers")
_lines: WeakValueDictionary[tuple[int, FeedPath], Semaphore] = WeakValueDictionary()

Result = TypeVar("Result")

router = authenticated_router("feeds")
open_router = APIRouter(
    prefix="/feeds/{namespace}/{key}/.well-known/agent-skills", include_in_schema=False
)


@router.post("/feeds", status_code=201, responses={409: {}})
def create_feed(registry: CurrentRegistry, caller: CurrentCaller, body: NewFeed) -> CreatedFeed:
    """A read-only URL for `npx skills add`. For reviewers; it ends when their access does."""
    return manage.create_feed(registry, caller, body)


@router.get("/feeds")
def list_feeds(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[FeedsQuery, Query()]
) -> Page[FeedView]:
    """Oldest first, without their URLs. For reviewers."""
    return manage.list_feeds(registry, caller, query)


@router.delete("/feeds/{id}", status_code=204)
def revoke_feed(registry: CurrentRegistry, caller: CurrentCaller, id: str) -> None:
    """For any reviewer of its namespace. Takes effect at once on every replica."""
    manage.revoke_feed(registry, caller, id)


@open_router.api_route("/index.json", methods=["GET", "HEAD"])
async def get_feed_index(registry: CurrentRegistry, namespace: str, key: str) -> Response:
    path, headers = FeedPath(namespace, key), {"Cache-Control": "private, no-cache"}
    return await _as_reader(lambda: JSONResponse(read.get_index(registry, path), headers=headers))


@open_router.api_route("/{name}/{number}.zip", methods=["GET", "HEAD"])
async def get_feed_archive(
    registry: CurrentRegistry,
    request: Request,
    namespace: str,
    key: str,
    name: str,
    number: NumberInPath,
) -> Response:
    path, give_up_at = FeedPath(namespace, key), current_time() + _MAX_WAIT_SECONDS

    def respond() -> Response:
        download = read.get_archive(registry, path, name, number)
        return attachment(request, download, "application/zip")

    line = _lines.setdefault((id(registry), path), Semaphore(_THREADS_PER_FEED))
    async with line:
        while not await request.is_disconnected():
            try:
                return await _as_reader(respond)
            except TooManyRequests as limited:
                wait = limited.extra["retry_after"]
                if current_time() + wait > give_up_at:
                    raise
                await sleep(wait)
    return Response(status_code=_CLIENT_LEFT)


async def _as_reader(work: Callable[[], Result]) -> Result:
    if _readers.get(None) is None:
        _readers.set(CapacityLimiter(_READER_THREADS))
    return await to_thread.run_sync(work, limiter=_readers.get())
