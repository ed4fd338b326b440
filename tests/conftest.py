"""Fixtures: a real server on loopback, with its own copy of a migrated database.

Each fixture imports what it needs, so that a run of tests without a server starts quickly.
"""

import gc
import os
import signal
import tempfile
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest

from app.settings import Settings
from tests.support.chat_endpoint import ChatEndpoint

# A developer's own registry and client settings must not reach the tests.
for variable in list(os.environ):
    if variable.startswith("SKILLYARD_") and variable != "SKILLYARD_CACHE_DIR":
        del os.environ[variable]

# A background job, or one under nohup, would pass these on to its children as ignored.
signal.signal(signal.SIGINT, signal.default_int_handler)
signal.signal(signal.SIGHUP, signal.SIG_DFL)

# Imports create objects that live for ever, and collecting garbage would scan them again and again.
gc.disable()


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Marks the tests that use Postgres, in time for `-m` to select by the mark."""
    for item in items:
        if "postgres_url" in item.fixturenames:
            item.add_marker("database")


@pytest.hookimpl(tryfirst=True)
def pytest_runtestloop():
    gc.freeze()
    gc.enable()


@pytest.fixture(scope="session")
def postgres_url():
    from app.infra.db.embedded import embedded_postgres

    with (
        tempfile.TemporaryDirectory(prefix="skillyard-test-") as folder,
        embedded_postgres(Path(folder), Settings().cache_dir, durable=False) as url,
    ):
        yield url


@pytest.fixture(scope="session")
def create_database(postgres_url):
    import psycopg
    from psycopg.conninfo import make_conninfo

    @contextmanager
    def create(template="template0"):
        name = f"test_{uuid.uuid4().hex}"
        with psycopg.connect(postgres_url, autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} TEMPLATE {template} STRATEGY FILE_COPY")
            try:
                yield name, make_conninfo(postgres_url, dbname=name)
            finally:
                connection.execute(f"DROP DATABASE {name} WITH (FORCE)")

    return create


@pytest.fixture(scope="session")
def template(create_database):
    from app.infra.db.database import Database
    from app.infra.db.migrate import migrate

    with create_database() as (name, url):
        db = Database(url)
        migrate(db)
        db.close()
        yield name


@pytest.fixture
def database_url(create_database, template):
    with create_database(template) as (_, url):
        yield url


@pytest.fixture(scope="session")
def embedders():
    """Shared, so that the model is loaded once."""
    from app.infra.providers.embedders import Embedders

    return Embedders(Settings())


@pytest.fixture
def start_server(database_url, embedders, tmp_path):
    """Starts a server with the given settings. Several are replicas of one registry."""
    from app.access.operator import ensure_first_admin
    from app.infra.db.database import Database
    from app.infra.providers.embedders import Embedders
    from app.infra.registry import Registry
    from app.skills import search_index
    from tests.support.server import ADMIN_TOKEN, Server

    with ExitStack() as stack:

        def start(*, with_worker=False, **overrides):
            settings = Settings(data_dir=tmp_path / "data", admin_token=ADMIN_TOKEN, **overrides)
            db = Database(database_url)
            stack.callback(db.close)
            own_embedder = any(name.startswith("embedding_") for name in overrides)
            registry = Registry(settings, db, Embedders(settings) if own_embedder else embedders)
            ensure_first_admin(registry)
            search_index.start(registry)
            return stack.enter_context(Server(registry, with_worker=with_worker))

        yield start


@pytest.fixture
def chat_endpoint():
    with ChatEndpoint() as endpoint:
        yield endpoint


@pytest.fixture(scope="session")
def running_provider():
    from tests.support.sso import Provider

    with Provider() as provider:
        yield provider


@pytest.fixture
def provider(running_provider):
    running_provider.reset()
    return running_provider


@pytest.fixture
def sso(provider, start_server):
    """A server with single sign-on."""
    return provider.register(start_server)


@pytest.fixture
def server(start_server):
    return start_server()


@pytest.fixture
def admin(server):
    return server.admin


@pytest.fixture
def reviewer(server):
    return server.user("reviewer")


@pytest.fixture
def agent(server):
    return server.user("agent")


@pytest.fixture
def reader(server):
    return server.user("reader")
