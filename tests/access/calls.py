"""Turning the spec and the rules into requests."""

import json
import re
import uuid
from dataclasses import dataclass, field, replace
from urllib.parse import quote

from app.web.mcp.tools import TOOLS as MCP_TOOLS
from tests.access.rules import IN_PATH, ONLY_READ, OPERATIONS, TOOLS, Rule
from tests.access.scene import NAMESPACE


@dataclass(frozen=True)
class Call:
    name: str
    rule: Rule
    method: str
    template: str
    writes: bool
    body: dict | None = None
    path: dict = field(default_factory=dict)
    query: dict = field(default_factory=dict)

    def __str__(self):
        return f"{self.name} ({self.method} {self.url} {self.query or ''} {self.body or ''})"

    @property
    def url(self):
        return self.template.format(**{key: quote(str(value)) for key, value in self.path.items()})

    @property
    def is_tool(self):
        return self.template == "/mcp"

    @property
    def is_otlp(self):
        """That protocol has its own form of error, and takes the namespace as a header."""
        return self.template == "/v1/traces"

    def send(self, user):
        body = self.body
        if self.is_tool:
            params = {"name": self.name, "arguments": body}
            body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        headers = {"Content-Type": "application/json", "Idempotency-Key": str(uuid.uuid4())}
        if self.is_otlp and self.query.get("namespace"):
            headers["Skillyard-Namespace"] = self.query["namespace"]
        content = None if body is None else json.dumps(body)
        return user.request(
            self.method, self.url, params=self.query, content=content, headers=headers
        )

    def refusal(self, response):
        """The error's code, or None after a success."""
        if self.is_otlp and not response.is_success:
            return response.json()["message"].partition(":")[0]
        if not response.is_success:
            return response.json()["code"]
        if self.is_tool and (result := response.json()["result"]).get("isError"):
            return result["content"][0]["text"].partition(":")[0]
        return None

    def changed(self, **parts):
        """With these added to its `path`, `query` or `body`."""
        return replace(self, **{part: getattr(self, part) | new for part, new in parts.items()})

    def swapped(self, old, new):
        """With `new` wherever a value is `old`."""
        parts = json.dumps({"path": self.path, "query": self.query, "body": self.body})
        return replace(self, **json.loads(parts.replace(json.dumps(old), json.dumps(new))))


def operations_in(spec):
    return {
        operation["operationId"]: (method.upper(), path, operation)
        for path, methods in spec["paths"].items()
        for method, operation in methods.items()
    }


def route_calls(server, scene):
    operations = operations_in(server.admin.read("/openapi.json"))
    calls = {}
    for name, rule in OPERATIONS.items():
        method, template, operation = operations[name]
        path = {key: (IN_PATH | rule.path)[key] for key in re.findall(r"{(\w+)}", template)}
        if "id" in path:
            path["id"] = scene.ids.get(path["id"], path["id"])
        query = dict(rule.query)
        in_query = [p["name"] for p in operation.get("parameters", []) if p.get("in") == "query"]
        if method == "GET" and "namespace" in in_query:
            query["namespace"] = NAMESPACE
        writes = method != "GET" and name not in ONLY_READ
        call = Call(name, rule, method, template, writes, rule.body, path, query)
        calls[name] = call.swapped("{server}/hook", f"{server.url}/hook")
    return calls


def tool_calls():
    writes = {tool.name: not tool.listing.annotations.read_only_hint for tool in MCP_TOOLS}
    return {
        name: Call(name, rule, "POST", "/mcp", writes[name], rule.body)
        for name, rule in TOOLS.items()
    }
