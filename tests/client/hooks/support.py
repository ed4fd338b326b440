"""The hooks as an agent runs them: the installed command, with an event on standard input."""

import json
import os
import subprocess
from pathlib import Path

from tests.client.support import json_lines

TASK = "My Go service is leaking goroutines. Find the goroutine leak."
DESCRIPTION = "Find a goroutine leak in a Go service."
NAME = "find-goroutine-leak"
LESSON = "Compare two dumps taken a minute apart."


class Hooks:
    def __init__(self, home, agent_name):
        self.log = home / "log.jsonl"
        self.launcher = home / "config/skillyard/hook"
        path = ".codex/hooks.json" if agent_name == "codex" else ".claude/settings.json"
        self._events = json.loads((home / path).read_bytes())["hooks"]

    def fire(self, event, *, env=None, stdin=None, **fields):
        fields = {"session_id": "s1", "cwd": str(Path.cwd()), **fields}
        ran = subprocess.run(
            self._events[event][0]["hooks"][0]["command"],
            shell=True,
            input=stdin or json.dumps({"transcript_path": str(self.log), **fields}).encode(),
            env=os.environ | (env or {}),
            capture_output=True,
            timeout=60,
        )
        assert (ran.returncode, ran.stderr) == (0, b"")
        return json.loads(ran.stdout or "{}")

    def prompt(self, text=TASK, **fields):
        return self.fire("UserPromptSubmit", prompt=text, **fields)

    def lengthen_deadlines(self):
        """A busy machine must not fail a test that is not about time."""
        longer = (
            "import skillyard._hooks.main as m, skillyard._hooks.mcp_bridge as b\n"
            "m.DEADLINE_SECONDS = b._HANDSHAKE_SECONDS = 30\n"
            "m.start._ANSWER_SECONDS = 30\nmain()"
        )
        self.launcher.write_text(self.launcher.read_text().replace("main()", longer))


def context(output):
    return output.get("hookSpecificOutput", {}).get("additionalContext", "")


def write_log(path, *calls):
    def row(number, role, content, **message):
        return {
            "type": role,
            "sessionId": "s1",
            "uuid": f"{role}-{number}",
            "isSidechain": False,
            "timestamp": f"2026-03-01T09:00:{number:02}Z",
            "message": {"role": role, "content": content, **message},
        }

    rows = [row(0, "user", "Mend the zebra service")]
    for at, (name, arguments) in enumerate(calls, 1):
        use = {"type": "tool_use", "id": f"t{at}", "name": name, "input": arguments}
        usage = {"input_tokens": 100, "output_tokens": 7}
        rows.append(row(at, "assistant", [use], id=f"m{at}", model="claude-x", usage=usage))
        result = {"type": "tool_result", "tool_use_id": f"t{at}", "content": "okapi in a file"}
        rows.append(row(at, "user", [result]))
    path.write_bytes(json_lines(*rows))
