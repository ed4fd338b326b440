"""How the other workers know of one that is just for skills' tests: by a connection's name."""

import asyncio
from contextlib import suppress

import psycopg

from app.infra.jobs import DEDICATED_WORKER

_EVERY_SECONDS = 2


async def show_presence(conninfo: str, shown: asyncio.Event) -> None:
    """Until cancelled."""
    while True:
        with suppress(psycopg.Error):
            async with await psycopg.AsyncConnection.connect(
                conninfo, application_name=DEDICATED_WORKER
            ) as connection:
                # The transaction stays open, or a pooler would lend the name to other clients.
                # SHOW takes no snapshot, so vacuum is not held back.
                while True:
                    await connection.execute("SHOW application_name", prepare=False)
                    shown.set()
                    await asyncio.sleep(_EVERY_SECONDS)
        await asyncio.sleep(_EVERY_SECONDS)
