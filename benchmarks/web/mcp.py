"""What the other ways in cost: search through MCP against REST, and a large feed's index."""

import argparse
import itertools
import json
import statistics
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import httpx2
import psycopg
from anyio.from_thread import start_blocking_portal
from mcp import Client
from mcp.client.streamable_http import streamable_http_client

from benchmarks.support import data
from benchmarks.support.harness import (
    Connection,
    Server,
    latencies_ms,
    print_table,
    registry_server,
)

# The newest protocol, and the last with a handshake. The SDK serves them by different code.
MODERN, LEGACY = "2026-07-28", "2025-11-25"

Calls = dict[str, Callable[[str], list[str]]]


class McpConnection(Connection):
    def __init__(self, url: str, token: str, protocol: str) -> None:
        super().__init__(url, token)
        self._headers |= {"Accept": "application/json", "MCP-Protocol-Version": protocol}
        self._params: dict[str, Any] = {"name": "search_skills"}
        if protocol == MODERN:
            self._headers |= {"Mcp-Method": "tools/call", "Mcp-Name": "search_skills"}
            self._params["_meta"] = {
                "io.modelcontextprotocol/protocolVersion": protocol,
                "io.modelcontextprotocol/clientCapabilities": {},
            }

    def search(self, task: str) -> list[str]:
        params = self._params | {"arguments": {"task": task}}
        message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        return _names(self.post("/mcp", message)["result"]["structuredContent"])


def load(server: Server, folder: Path, count: int) -> None:
    """Does nothing if an earlier run has loaded this database."""
    if not server.connect().get("/v1/skills?limit=1")["items"]:
        with tempfile.NamedTemporaryFile("w", suffix=".jsonl") as file:
            rows = itertools.islice(data.library(folder), count)
            file.writelines(json.dumps(row) + "\n" for row in rows)
            file.flush()
            server.skillyard("import", "--approve", file.name)


def report_plain_http(server: Server, token: str, tasks: list[str]) -> None:
    rest = server.connect(token)
    calls: Calls = {"REST": lambda task: _names(rest.post("/v1/search", {"q": task}))}
    for protocol in (MODERN, LEGACY):
        calls[f"MCP {protocol}"] = McpConnection(server.url, token, protocol).search
    _compare("Plain HTTP", calls, tasks)


def report_official_client(server: Server, token: str, tasks: list[str]) -> None:
    """REST goes through the HTTP library that the SDK uses, so only the protocol differs."""
    http = httpx2.AsyncClient(headers={"Authorization": f"Bearer {token}"}, trust_env=False)

    async def over_rest(task: str) -> list[str]:
        return _names((await http.post(f"{server.url}/v1/search", json={"q": task})).json())

    async def over_mcp(client: Client, task: str) -> list[str]:
        return _names((await client.call_tool("search_skills", {"task": task})).structured_content)

    def connect(mode: str) -> Client:
        return Client(streamable_http_client(f"{server.url}/mcp", http_client=http), mode=mode)

    with (
        start_blocking_portal() as portal,
        portal.wrap_async_context_manager(http),
        portal.wrap_async_context_manager(connect("auto")) as modern,
        portal.wrap_async_context_manager(connect("legacy")) as legacy,
    ):
        calls: Calls = {"REST": partial(portal.call, over_rest)}
        for client in (modern, legacy):
            calls[f"MCP {client.protocol_version}"] = partial(portal.call, over_mcp, client)
        _compare("The SDK's client", calls, tasks)


def report_feed(server: Server) -> None:
    admin = server.connect()
    index = (
        urlsplit(admin.post("/v1/feeds", {})["url"]).path + "/.well-known/agent-skills/index.json"
    )
    while admin.get("/v1/status")["jobs_pending"]:
        time.sleep(0.2)
    with psycopg.connect(server.database_url) as connection:
        connection.execute("TRUNCATE archive_digests")
    times = []
    for _ in range(10):
        started = time.perf_counter()
        listed = len(admin.get(index)["skills"])
        times.append(1000 * (time.perf_counter() - started))
    first, later = times[0], statistics.median(times[1:])
    print_table(
        [f"A feed's index of {listed:,} skills", "ms", "Ratio"],
        [
            ["With every archive still to hash", f"{first:.0f}", "1.00"],
            ["From then on", f"{later:.0f}", f"{later / first:.2f}"],
        ],
    )


def _compare(title: str, calls: Calls, tasks: list[str]) -> None:
    for task in tasks[:20]:
        if len({tuple(call(task)) for call in calls.values()}) > 1:
            raise SystemExit(f"MCP and REST give different skills for {task[:80]!r}.")
    times = latencies_ms(calls, tasks)
    rows = [
        [name, *(f"{ms[at]:.1f} ms ({ms[at] / times['REST'][at]:.2f})" for at in ("median", "p95"))]
        for name, ms in times.items()
    ]
    print_table([title, "Median (ratio)", "p95 (ratio)"], rows)


def _names(reply: Any) -> list[str]:
    return [result["name"] for result in reply["results"]]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    data.add_data_argument(parser)
    parser.add_argument(
        "--work", type=Path, required=True, help="where the loaded database stays between runs"
    )
    parser.add_argument("--skills", type=int, default=500, help="how many to load")
    parser.add_argument("--tasks", type=int, default=300, help="how many to search for")
    arguments = parser.parse_args()
    # Short tasks are the quickest to answer, so the protocol's share is at its largest.
    tasks = [row["query"] for row in data.queries(arguments.data) if len(row["query"]) < 300]
    tasks = tasks[: arguments.tasks]
    with registry_server(arguments.work / f"skills-{arguments.skills}") as server:
        load(server, arguments.data, arguments.skills)
        report_feed(server)
        token = server.token("agent")
        report_plain_http(server, token, tasks)
        report_official_client(server, token, tasks)


if __name__ == "__main__":
    main()
