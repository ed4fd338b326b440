"""Announcing a `worker --skill-tests`. Other processes detect it by its connection's name."""

import asyncio
from contextlib import suppress

import psycopg

from app.infra.db.queries import PING_WITHOUT_SNAPSHOT
from app.infra.jobs import DEDICATED_WORKER

_EVERY_SECONDS = 2


async def show_presence(conninfo: str, shown: asyncio.Event) -> None:
    """Keeps the named connection open until it is cancelled. Sets `shown` once it is open."""
    while True:
        with suppress(psycopg.Error):
            async with await psycopg.AsyncConnection.connect(
                conninfo, application_name=DEDICATED_WORKER
            ) as connection:
                # A pooler lends an idle connection to other clients, under their names, so this one
                # stays in a transaction.
                while True:
                    await connection.execute(PING_WITHOUT_SNAPSHOT, prepare=False)
                    shown.set()
                    await asyncio.sleep(_EVERY_SECONDS)
        await asyncio.sleep(_EVERY_SECONDS)
