"""The MCP server: how a call reaches its tool."""

import json
from dataclasses import replace
from importlib.metadata import version
from typing import Any, cast

import mcp_types as types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel import Server
from mcp.shared.exceptions import MCPError
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request

from app.access import Caller
from app.infra.registry import Registry
from app.web.mcp.errors import describe_error
from app.web.mcp.profiles import Profile
from app.web.mcp.tool import Tool

Context = ServerRequestContext[Any]


def build_server(registry: Registry, profile: Profile) -> Server[Any]:
    tools = {tool.name: tool for tool in profile.tools}

    async def list_tools(
        context: Context, _: types.PaginatedRequestParams | None
    ) -> types.ListToolsResult:
        caller = _caller(context, profile)
        return types.ListToolsResult(
            tools=[tool.listing for tool in profile.tools if caller.has_role(tool.role)]
        )

    async def call_tool(
        context: Context, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        if params.name not in tools:
            message = f"There is no tool {params.name[:100]!r}. Use one of: {', '.join(tools)}."
            raise MCPError(types.INVALID_PARAMS, message)
        return await run_in_threadpool(
            _run, tools[params.name], registry, _caller(context, profile), params.arguments or {}
        )

    return Server(
        "skillyard",
        title="Skillyard",
        version=version("skillyard-server"),
        instructions=profile.instructions,
        on_list_tools=list_tools,
        on_call_tool=call_tool,
        # Otherwise the SDK lists all tools again on each call.
        get_tool_input_schema=lambda name: (
            tools[name].listing.input_schema if name in tools else None
        ),
    )


def _caller(context: Context, profile: Profile) -> Caller:
    caller = cast(Caller, cast(Request, context.request).state.caller)
    highest = profile.highest_role
    return replace(caller, role=highest) if caller.has_role(highest) else caller


def _run(
    tool: Tool[Any], registry: Registry, caller: Caller, arguments: dict[str, Any]
) -> types.CallToolResult:
    try:
        reply = tool.call(registry, caller, arguments)
    except Exception as error:
        # The error goes in a tool result, not a protocol error, so that the model reads it and can
        # recover.
        return types.CallToolResult(content=_text(describe_error(error)), is_error=True)
    if isinstance(reply, str):
        return types.CallToolResult(content=_text(reply))
    data = {key: value for key, value in reply.items() if value is not None}
    compact = json.dumps(data, ensure_ascii=False, separators=(",", ":"))
    return types.CallToolResult(content=_text(compact), structured_content=data)


def _text(text: str) -> list[types.ContentBlock]:
    return [types.TextContent(text=text)]
