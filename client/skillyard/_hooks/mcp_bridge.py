"""An MCP server on standard input and output that passes requests on to the registry's.

With it, the agent's configuration needs no URL and no token. The registry keeps no MCP sessions,
so each request is one POST.
"""

import json
import os
import sys
import threading
from contextlib import suppress
from pathlib import Path

from skillyard import __version__
from skillyard._hooks.connections import Json, find_connection, token_of
from skillyard._hooks.deadline import Deadline
from skillyard._hooks.session import sessions_of
from skillyard._local.storage import read_json, state_file, write_private
from skillyard._quick_http import request
from skillyard._sessions.places import project_of

# An agent's first prompt may wait for the two requests of the handshake.
_HANDSHAKE_SECONDS = 0.4
_CALL_SECONDS = 55.0
_METHOD_NOT_FOUND = -32601
_GIVE_SKILLS = ("search_skills", "get_skill", "get_skill_file")


def serve(agent: str) -> None:
    bridge = _Bridge(agent)
    threads = []
    for line in sys.stdin.buffer:
        with suppress(ValueError):
            message = json.loads(line)
            if isinstance(message, dict) and message.keys() >= {"id", "method"}:
                threads.append(threading.Thread(target=bridge.answer, args=(message,)))
                threads[-1].start()
    for thread in threads:
        thread.join()


def _calling_session(params: Json) -> str | None:
    """The id of the coding session that made this call.

    The agent is this process's parent, so its process id identifies its sessions. Codex can run
    several at once, and names the caller in `threadId`.
    """
    sessions = sessions_of(os.getppid())
    match params:
        case {"_meta": {"threadId": str(named)}} if named in sessions:
            return named
    return next(iter(sessions), None)


class _Bridge:
    def __init__(self, agent: str) -> None:
        self._agent = agent
        self._headers = {"Accept": "application/json, text/event-stream"}
        self._output_lock = threading.Lock()

    def answer(self, message: Json) -> None:
        reply = self._reply_to(message) | {"jsonrpc": "2.0", "id": message["id"]}
        with self._output_lock:
            print(json.dumps(reply), flush=True)

    def _reply_to(self, message: Json) -> Json:
        match message["method"]:
            case "initialize":
                version = message.get("params", {}).get("protocolVersion")
                server = {"name": "skillyard", "version": __version__}
                bare = {"protocolVersion": version, "capabilities": {"tools": {}}}
                result = self._handshake(message, bare | {"serverInfo": server})
                self._headers["MCP-Protocol-Version"] = result["protocolVersion"]
                return {"result": result}
            case "tools/list":
                return {"result": self._handshake(message, {"tools": []})}
            case "tools/call":
                return self._call_tool(message)
            case "ping":
                return {"result": {}}
        return {"error": {"code": _METHOD_NOT_FOUND, "message": "Method not found"}}

    def _handshake(self, message: Json, default: Json) -> Json:
        """Forwards a request of the handshake, with the registry's last reply as a fallback.

        If the registry is down or slow, the agent then still starts at once, and has the tools when
        the registry is back.
        """
        connection = find_connection(self._agent, Path.cwd())
        url = connection and connection["url"]
        last = state_file("mcp", url, message["method"], default.get("protocolVersion"))

        def ask() -> Json:
            result = dict(self._forward(message)["result"])
            with suppress(OSError):
                write_private(last, json.dumps(result))
            return result

        with suppress(OSError, ValueError, LookupError, TypeError):
            return Deadline(_HANDSHAKE_SECONDS).run(ask)
        return read_json(last) or default

    def _call_tool(self, message: Json) -> Json:
        match message:
            case {"params": {"name": name, "arguments": dict(arguments)} as params}:
                if name == "search_skills":
                    arguments.setdefault("project", project_of(str(Path.cwd()), None) or "")
                # Trials draw arms by episode, and a model may omit the episode's id or invent
                # another. So the coding session's id is always used.
                if name in _GIVE_SKILLS and (session := _calling_session(params)):
                    arguments["episode"] = session
        try:
            return Deadline(_CALL_SECONDS).run(lambda: self._forward(message))
        except (OSError, ValueError) as error:
            cause = str(error).rstrip(".") or "it did not answer in time"
            text = f"The registry cannot be used: {cause}. Go on without it, and tell the user."
            return {"result": {"content": [{"type": "text", "text": text}], "isError": True}}

    def _forward(self, message: Json) -> Json:
        if (connection := find_connection(self._agent, Path.cwd())) is None:
            raise OSError(f"`skillyard connect {self._agent} --install` has not been run here")
        if not (token := token_of(connection)):
            raise OSError("the user is logged out, and must run `skillyard login`")
        url, content = f"{connection['url']}/mcp?profile=hooks", json.dumps(message).encode()
        status, body = request(url, token, content, headers=self._headers)
        with suppress(ValueError):
            match json.loads(body):
                case {"result": dict(result)}:
                    return {"result": result}
                case {"error": dict(error)}:
                    return {"error": error}
                case {"detail": str(detail)}:
                    raise OSError(detail)
        raise OSError(f"it answered with HTTP status {status}")
