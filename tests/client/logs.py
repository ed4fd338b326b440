"""Rows as Claude Code and Codex write them, cut down to the fields that matter."""

import json
from itertools import count
from pathlib import Path

CWD = "/home/ana/shop"
_ids = count()


def write_log(path, rows):
    path = Path(path)
    path.parent.mkdir(parents=True, exist_ok=True)
    lines = (row if isinstance(row, str) else json.dumps(row) for row in rows)
    path.write_text("".join(f"{line}\n" for line in lines))
    return path


def at(second):
    return f"2026-03-01T09:{second // 60:02}:{second % 60:02}Z"


class Claude:
    """Each row is one second after the one before."""

    def __init__(self, id="s1", second=0, **common):
        self.rows = []
        self._clock = count(second)
        self._common = {"sessionId": id, "cwd": CWD, "isSidechain": False} | common

    def add(self, type, **fields):
        row = {"type": type, "uuid": f"u{next(_ids)}", "timestamp": at(next(self._clock))}
        self.rows.append(row | self._common | fields)
        return self

    def user(self, content, **fields):
        return self.add("user", message={"role": "user", "content": content}, **fields)

    def reply(self, block=None, id=None, output=10, **fields):
        usage = {"input_tokens": 100, "output_tokens": output, "cache_read_input_tokens": 1000}
        content = [block or {"type": "text", "text": "Done."}]
        message = {"id": id or f"m{next(_ids)}", "model": "opus", "content": content}
        return self.add("assistant", message=message | {"usage": usage}, **fields)

    def call(self, name, given, result="ok", failed=False):
        id = f"t{next(_ids)}"
        self.reply({"type": "tool_use", "id": id, "name": name, "input": given})
        block = {"type": "tool_result", "tool_use_id": id, "content": result, "is_error": failed}
        return self.user([block])

    def bash(self, command, code=0, output=""):
        result = f"Exit code {code}\n{output}" if code else output
        return self.call("Bash", {"command": command}, result, failed=bool(code))


class Codex:
    def __init__(self, id="c1", second=0, **meta):
        self.rows = []
        self._clock = count(second)
        self.add("session_meta", id=id, cwd=CWD, **meta).add("turn_context", model="gpt")

    def add(self, kind, **payload):
        self.rows.append({"timestamp": at(next(self._clock)), "type": kind, "payload": payload})
        return self

    def user(self, text):
        content = [{"type": "input_text", "text": text}]
        return self.add("response_item", type="message", role="user", content=content)

    def call(self, name, given, output):
        id, arguments = f"t{next(_ids)}", json.dumps(given)
        self.add("response_item", type="function_call", name=name, call_id=id, arguments=arguments)
        return self.add("response_item", type="function_call_output", call_id=id, output=output)

    def bash(self, command, code=0, output=""):
        heading = f"Wall time: 1 seconds\nProcess exited with code {code}\nOutput:\n"
        return self.call("exec_command", {"cmd": command}, heading + output)

    def tokens(self, total, last):
        def usage(n):
            return {"input_tokens": n, "cached_input_tokens": n // 2, "output_tokens": n // 10}

        info = {"total_token_usage": usage(total), "last_token_usage": usage(last)}
        return self.add("event_msg", type="token_count", info=info)
