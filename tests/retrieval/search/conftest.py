import pytest

from app.cli.demo import load_examples
from tests.retrieval.search.endpoint import Endpoint


@pytest.fixture
def examples(server):
    load_examples(server.registry)


@pytest.fixture
def endpoint(embedders, monkeypatch):
    monkeypatch.setattr("app.infra.providers.embedders.remote.REST_SECONDS", 0)
    monkeypatch.setattr("app.skills.search_index.backfill.RETRY_SECONDS", 1)
    with Endpoint(embedders.get(embedders.configured)) as running:
        yield running
