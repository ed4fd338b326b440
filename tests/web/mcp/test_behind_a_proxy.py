from urllib.parse import urljoin

import pytest

from skillyard import Client
from tests.client.support import PREFIX, Gateway
from tests.support.server import ADMIN_TOKEN, User, ok


@pytest.mark.parametrize("stripped", [True, False])
def test_every_way_in_works_under_a_prefix(start_server, connect, stripped):
    with Gateway("") as gateway:
        server = start_server(public_url=gateway.url)
        gateway.point_at(server.url if stripped else server.url + PREFIX)
        with User(gateway.url, ADMIN_TOKEN) as admin, Client(gateway.url, ADMIN_TOKEN) as client:
            admin.serve()
            assert client.search("greet someone").results[0].name == "hello"
            model = connect(admin, path=f"{PREFIX}/mcp")
            assert "hello" in str(model.call("search_skills", task="greet someone"))

            feed = ok(admin.post("/v1/feeds", json={"namespace": "default"}))["url"]
            index = f"{feed}/.well-known/agent-skills/index.json"
            (entry,) = admin.read(index)["skills"]
            assert admin.get(urljoin(index, entry["url"])).content.startswith(b"PK")

            assert admin.read("/openapi.json")["servers"] == [{"url": PREFIX}]
            assert admin.get("/v1/skills/?limit=1").headers["location"] == (
                f"{PREFIX}/v1/skills?limit=1"
            )
