"""The official MCP client, made synchronous so that tests read like the others."""

import ssl
from contextlib import ExitStack, asynccontextmanager

import httpx2
import pytest
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client


class Model:
    """Calls tools as a model's host would."""

    def __init__(self, portal, client):
        self._portal, self.client = portal, client

    def tools(self):
        return {tool.name: tool for tool in self._portal.call(self.client.list_tools).tools}

    def call(self, tool, **arguments):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        assert not result.is_error, result.content[0].text
        return result.structured_content or result.content[0].text

    def error(self, tool, **arguments):
        result = self._portal.call(self.client.call_tool, tool, arguments)
        assert result.is_error, result.content[0].text
        return result.content[0].text


@asynccontextmanager
async def _client(url, headers, mode, hooks):
    async with (
        httpx2.AsyncClient(
            headers=headers,
            timeout=60,
            trust_env=False,
            verify=ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
            event_hooks={"request": hooks},
        ) as http,
        Client(streamable_http_client(url, http_client=http), mode=mode) as client,
    ):
        yield client


@pytest.fixture
def connect(start_server):
    """Depends on `start_server`, so that clients close before their servers."""
    with start_blocking_portal() as portal, ExitStack() as stack:

        def open_client(user, *, mode="auto", path="/mcp", hooks=(), **headers):
            if user.token:
                headers["Authorization"] = f"Bearer {user.token}"
            client = _client(str(user.base_url.join(path)), headers, mode, list(hooks))
            return Model(portal, stack.enter_context(portal.wrap_async_context_manager(client)))

        yield open_client
