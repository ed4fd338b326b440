"""A streaming replica, which is read only while it holds all that the primary has committed."""

import logging
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import closing, contextmanager

from psycopg import NotSupportedError, ProgrammingError

from app.infra.db import queries
from app.infra.db.database import DATABASE_ERRORS, Database
from app.infra.db.watchdog import ask
from app.settings import Settings

CATCH_UP_SECONDS = 0.005
ANSWER_SECONDS = 0.25
# This is the shortest connection timeout that libpq accepts.
_SILENCE_SECONDS = 2


log = logging.getLogger(__name__)


class Replica:
    def __init__(self, url: str, *, pool_size: int) -> None:
        self.db = Database(url, pool_size=pool_size, is_replica=True)
        self.db.watch(_SILENCE_SECONDS)
        # Counts searches by whether the replica was "used", "behind", "down", or "foreign", which
        # means that it does not follow our primary.
        self.outcomes: Counter[str] = Counter()

    def has_caught_up(self, primary: Database) -> bool:
        """A replica that is down is not asked again until the watchdog finds that it is back."""
        if self.db.watchdog.is_down:
            self.outcomes["down"] += 1
            return False
        try:
            with primary.driver() as connection:
                ((identity, position),) = connection.execute(queries.PRIMARY_POSITION)
        # A hosted Postgres may not reveal its position in the log.
        except (NotSupportedError, ProgrammingError):
            self._passed_over("foreign")
            return False
        question = queries.HAS_REPLAYED.format(identity, position).as_string()
        try:
            with self.db.driver() as connection:
                deadline = time.monotonic() + CATCH_UP_SECONDS
                while (answer := ask(connection, question, ANSWER_SECONDS)) == "f":
                    if time.monotonic() > deadline:
                        break
                    time.sleep(0.001)
        except DATABASE_ERRORS as error:
            self.failed(error)
            return False
        if answer != "t":
            self._passed_over("behind" if answer else "foreign")
        return answer == "t"

    def failed(self, error: Exception) -> None:
        self.outcomes["down"] += 1
        self.db.watchdog.mark_down(error)

    def _passed_over(self, outcome: str) -> None:
        if outcome == "foreign" and not self.outcomes[outcome]:
            log.warning(
                "SKILLYARD_DATABASE_REPLICA_URL is not a streaming replica of this registry's "
                "database, so searches run on the primary."
            )
        self.outcomes[outcome] += 1


@contextmanager
def open_replica(settings: Settings) -> Iterator[Replica | None]:
    """The replica may be down at start, since no connection is made until a search needs one."""
    if settings.database_replica_url is None:
        yield None
        return
    url = settings.database_replica_url.get_secret_value()
    replica = Replica(url, pool_size=settings.database_pool_size)
    with closing(replica.db):
        yield replica
