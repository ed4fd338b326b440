import re

import pytest

from tests.support.server import ok, problem
from tests.web.console.support import sign_in


def operations(admin):
    """Each operation of the spec, with a path that it answers and the fields of its body."""
    spec = admin.read("/openapi.json")
    for path, methods in spec["paths"].items():
        for method, operation in methods.items():
            content = operation.get("requestBody", {}).get("content", {})
            schema = content.get("application/json", {}).get("schema", {})
            name = schema.get("$ref", "").rpartition("/")[2]
            fields = spec["components"]["schemas"].get(name, schema).get("properties", {})
            if path.startswith("/v1/"):
                yield method, re.sub(r"{[^}]*}", "1", path), operation, fields


@pytest.mark.parametrize("blank", ["", " \t"])
def test_every_route_refuses_an_empty_namespace(admin, blank):
    in_query = in_body = 0
    for method, path, operation, fields in operations(admin):
        parameters = operation.get("parameters", [])
        if any((each.get("name"), each.get("in")) == ("namespace", "query") for each in parameters):
            in_query += 1
            problem(
                admin.request(method, path, params={"namespace": blank}), 422, "empty_namespace"
            )
        if "namespace" in fields:
            in_body += 1
            problem(admin.request(method, path, json={"namespace": blank}), 422, "empty_namespace")
    assert in_query > 10 and in_body > 5
    problem(admin.get("/v1/skills?namespace"), 422, "empty_namespace")


def test_every_tool_refuses_an_empty_namespace(admin):
    def call(method, **params):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        return ok(admin.post("/mcp", json=message, headers={"Accept": "application/json"}))[
            "result"
        ]

    tools = call("tools/list")["tools"]
    names = [tool["name"] for tool in tools if "namespace" in tool["inputSchema"]["properties"]]
    assert len(names) > 5
    for name in names:
        result = call("tools/call", name=name, arguments={"namespace": ""})
        assert result["isError"] and "empty_namespace" in result["content"][0]["text"], name


def test_the_consoles_filter_for_all_namespaces_still_sends_an_empty_one(server, admin):
    server.namespace("team")
    admin.serve("first-skill")
    admin.serve("second-skill", namespace="team")
    page = sign_in(server, admin.token).get("/console/skills?namespace=").text
    assert "first-skill" in page and "second-skill" in page
