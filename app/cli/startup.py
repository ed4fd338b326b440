"""From settings to a registry that is ready to use."""

import os
import signal
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

from app.errors import SetupError
from app.infra.db.database import DATABASE_ERRORS, Database
from app.infra.db.embedded import embedded_postgres
from app.infra.db.migrate import migrate
from app.infra.db.replica import open_replica
from app.infra.logs import configure_logs
from app.infra.providers.embedders import Embedders
from app.infra.registry import Registry
from app.settings import Settings


class Stopped(SetupError):
    """A signal ended the command. That is normal for a server, and a failure for anything else."""


@contextmanager
def open_registry(settings: Settings) -> Iterator[Registry]:
    with open_database(settings) as db, open_replica(settings) as replica:
        migrate(db)
        db.watch(settings.database_timeout_seconds)
        yield Registry(settings, db, Embedders(settings), replica=replica)


@contextmanager
def open_database(settings: Settings) -> Iterator[Database]:
    """Connects to Postgres. If it has to start the embedded one, it stops that again on exit."""
    configure_logs(settings)
    # By default SIGTERM and SIGHUP end the process at once, which would leave Postgres running.
    if signal.getsignal(signal.SIGTERM) == signal.SIG_DFL:
        signal.signal(signal.SIGTERM, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) == signal.SIG_DFL:  # uvicorn does not handle SIGHUP.
        signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
    # The hub's client warns of every retry, which would bury our one line about a failed download.
    os.environ.setdefault("HF_HUB_VERBOSITY", "error")

    with _failures_in_one_line(), ExitStack() as stack:
        if settings.database_url:
            url = settings.database_url.get_secret_value()
        else:
            url = stack.enter_context(embedded_postgres(settings.data_dir, settings.cache_dir))
        db = Database(url, pool_size=settings.database_pool_size)
        stack.callback(db.close)
        yield db


@contextmanager
def _failures_in_one_line() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        raise Stopped("Stopped before it had finished. Run it again.") from None
    except DATABASE_ERRORS as error:
        # After a lost connection the rollback fails too. The first error names the real cause.
        first: BaseException = error
        while isinstance(first.__context__, DATABASE_ERRORS):
            first = first.__context__
        cause = str(first).partition("\n")[0]
        raise SetupError(f"The database failed ({cause}). See its log, then try again.") from None
