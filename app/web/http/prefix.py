"""Serving under the path of SKILLYARD_PUBLIC_URL, whether or not the proxy strips it."""

from collections.abc import Collection
from urllib.parse import unquote, urlsplit

from starlette.datastructures import MutableHeaders
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from app.settings import Settings


def path_prefix(settings: Settings) -> str:
    return urlsplit(settings.public_url or "").path.rstrip("/")


class PathPrefix:
    """Removes the prefix from each request's path, and adds it to the router's redirects."""

    def __init__(self, app: ASGIApp, prefix: str, own_paths: Collection[str]) -> None:
        self._app = app
        self._prefix = prefix
        # A prefix such as /console is also one of our own paths. It is then never removed here, and
        # the proxy must remove it.
        self._strips = not any(f"{path}/".startswith(f"{prefix}/") for path in own_paths)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        prefix = unquote(self._prefix)
        if self._strips and f"{scope.get('path')}/".startswith(f"{prefix}/"):
            scope["path"] = scope["path"].removeprefix(prefix) or "/"
            scope["raw_path"] = scope["raw_path"].removeprefix(self._prefix.encode()) or b"/"

        async def reply(message: Message) -> None:
            # The router redirects a path with a trailing slash, to an address that lacks the
            # prefix.
            if message["type"] == "http.response.start" and message["status"] == 307:
                headers = MutableHeaders(scope=message)
                target = urlsplit(headers["location"])._replace(scheme="", netloc="")
                headers["location"] = self._prefix + target.geturl()
            await send(message)

        await self._app(scope, receive, reply)
