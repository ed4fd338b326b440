"""The two clients. Each is the methods in `_operations` with a driver that carries them out."""

from skillyard._drivers import AsyncDriver, BlockingDriver
from skillyard._operations import Operations
from skillyard._runs import AsyncRun, Run


class Client(Operations, BlockingDriver):
    """A connection to one registry. Safe to share between threads."""

    def episode(
        self,
        task: str,
        *,
        model: str | None = None,
        namespace: str | None = None,
        id: str | None = None,
    ) -> Run:
        """One attempt at `task`, for `with`. The `id` is by default a new UUID."""
        return Run(self, task, model=model, namespace=namespace, id=id)


class AsyncClient(Operations, AsyncDriver):
    """`Client` for asyncio: await its methods, and use `async for` on those that list."""

    def episode(
        self,
        task: str,
        *,
        model: str | None = None,
        namespace: str | None = None,
        id: str | None = None,
    ) -> AsyncRun:
        """One attempt at `task`, for `async with`. The `id` is by default a new UUID."""
        return AsyncRun(self, task, model=model, namespace=namespace, id=id)
