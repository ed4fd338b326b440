"""The blocking and the asyncio way to carry out an operation. Neither knows any route."""

import ssl
import time
from collections.abc import AsyncIterator, Generator, Iterator
from typing import Any, Generic, Self, TypeVar, cast

import httpx

from skillyard._calls import Awaiting, Blocking, Call, Flow, PageFlow
from skillyard._exchange import Endpoint
from skillyard._local.login import resolve_login
from skillyard._quick_http import LOOPBACK
from skillyard.errors import InvalidInput, SkillyardError

T = TypeVar("T")
Http = TypeVar("Http", httpx.Client, httpx.AsyncClient)

_CONNECT_TIMEOUT = 5.0


class _Driver(Generic[Http]):
    _http_class: type[Http]

    def __init__(
        self,
        url: str | None = None,
        token: str | None = None,
        *,
        timeout: float = 60.0,
        retries: int = 3,
        http_client: Http | None = None,
    ) -> None:
        """`url` and `token` default to SKILLYARD_URL and SKILLYARD_TOKEN, then to what
        `skillyard login` stored. `timeout` is in seconds, for each wait on the network.
        Pass `http_client` for your own TLS, proxy or pool settings; you close it.
        """
        url, token = resolve_login(url, token)
        limits = httpx.Timeout(timeout, connect=min(timeout, _CONNECT_TIMEOUT))
        self._endpoint = Endpoint(url, token, limits, retries)
        self._owns_http = http_client is None
        self._http: Http = http_client or self._connect()

    @property
    def url(self) -> str:
        return self._endpoint.url

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self.url!r})"

    def _connect(self) -> Http:
        try:
            url = httpx.URL(self.url)
            if url.scheme == "https":
                return self._http_class()
            # Plain HTTP has no use for the certificate store, which is slow to load.
            no_roots = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
            return self._http_class(verify=no_roots, trust_env=url.host not in LOOPBACK)
        except (httpx.InvalidURL, ImportError, ValueError) as error:
            detail = f"Cannot connect to {self.url} with this URL and these proxy settings: {error}"
            raise InvalidInput("invalid_url", detail) from error

    def _steps(self, flow: Flow[T]) -> Generator[Any, Any, T]:
        """`flow`, with each call replaced by its attempts and the waits between them."""
        try:
            step = next(flow)
            while True:
                try:
                    if isinstance(step, Call):
                        result = yield from self._endpoint.attempts(step)
                    else:
                        result = yield step
                except SkillyardError as error:
                    step = flow.throw(error)
                else:
                    step = flow.send(result)
        except StopIteration as finished:
            return cast(T, finished.value)


class BlockingDriver(_Driver[httpx.Client], Blocking):
    _http_class = httpx.Client

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        if self._owns_http:
            self._http.close()

    def _run(self, flow: Flow[T]) -> T:
        steps, result = self._steps(flow), None
        try:
            while True:
                result = self._perform(steps.send(result))
        except StopIteration as finished:
            return cast(T, finished.value)

    def _perform(self, step: Any) -> Any:
        if isinstance(step, httpx.Request):
            try:
                return self._http.send(step, follow_redirects=False)
            except httpx.RequestError as error:
                return error
        return step() if callable(step) else time.sleep(step)

    def _iterate(self, page: PageFlow[T]) -> Iterator[T]:
        cursor = None
        while True:
            items, cursor = self._run(page(cursor))
            yield from items
            if not cursor:
                return


class AsyncDriver(_Driver[httpx.AsyncClient], Awaiting):
    _http_class = httpx.AsyncClient

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.aclose()

    async def aclose(self) -> None:
        if self._owns_http:
            await self._http.aclose()

    async def _run(self, flow: Flow[T]) -> T:
        steps, result = self._steps(flow), None
        try:
            while True:
                result = await self._perform(steps.send(result))
        except StopIteration as finished:
            return cast(T, finished.value)

    async def _perform(self, step: Any) -> Any:
        if isinstance(step, httpx.Request):
            try:
                return await self._http.send(step, follow_redirects=False)
            except httpx.RequestError as error:
                return error
        import asyncio  # It is slow to load, and only this driver needs it.

        return await (asyncio.to_thread(step) if callable(step) else asyncio.sleep(step))

    async def _iterate(self, page: PageFlow[T]) -> AsyncIterator[T]:
        cursor = None
        while True:
            items, cursor = await self._run(page(cursor))
            for item in items:
                yield item
            if not cursor:
                return
