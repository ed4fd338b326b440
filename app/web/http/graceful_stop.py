"""Uvicorn's server, with a stop that answers the requests that have already arrived."""

import asyncio
import selectors
import socket
from contextlib import suppress

import uvicorn

# Queued connections are accepted for this long at most, so that new callers cannot delay the stop.
_ACCEPTING_SECONDS = 1
# uvicorn closes idle connections, and a new one looks idle until its request has been read. This
# wait gives it that time.
_READING_SECONDS = 0.2


class DrainingServer(uvicorn.Server):
    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Closing a listener resets the connections in its queue.
        with suppress(TimeoutError):
            async with asyncio.timeout(_ACCEPTING_SECONDS):
                await _until_queues_are_empty(sockets or [])
        for server in self.servers:
            server.close()
        for listener in sockets or []:
            listener.close()
        await asyncio.sleep(_READING_SECONDS)
        await super().shutdown(sockets)
        # After a second Ctrl-C, uvicorn abandons the lifespan, which then prints a traceback.
        if not self.lifespan.shutdown_event.is_set():
            await self.lifespan.shutdown()


async def _until_queues_are_empty(listeners: list[socket.socket]) -> None:
    with selectors.DefaultSelector() as selector:
        for listener in listeners:
            selector.register(listener, selectors.EVENT_READ)
        while selector.select(timeout=0):
            await asyncio.sleep(0)
