"""Asking Codex whether it will run our hooks. Only the person may trust them, in Codex itself."""

import json
import subprocess
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillyard import __version__
from skillyard._connecting.launcher_script import is_ours

_ANSWER_SECONDS = 20.0


def trust_statuses(cwd: Path) -> list[str] | None:
    """The status of each of our hooks that Codex sees in `cwd`. None if Codex cannot be asked."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        listed = ask_codex("hooks/list", {"cwds": [str(cwd)]})["data"]
        ours = [hook for place in listed for hook in place["hooks"] if is_ours(hook)]
        return [hook["trustStatus"] if hook.get("enabled", True) else "disabled" for hook in ours]
    return None


def ask_codex(method: str, params: dict[str, Any], env: dict[str, str] | None = None) -> Any:
    client = {"clientInfo": {"name": "skillyard", "version": __version__}}
    messages = [
        {"id": 1, "method": "initialize", "params": client},
        {"method": "initialized"},
        {"id": 2, "method": method, "params": params},
    ]
    pipe, command = subprocess.PIPE, ["codex", "app-server"]
    with subprocess.Popen(
        command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, env=env
    ) as codex:
        assert codex.stdin and codex.stdout
        timer = threading.Timer(_ANSWER_SECONDS, codex.terminate)
        timer.start()
        try:
            codex.stdin.write("".join(f"{json.dumps(one)}\n" for one in messages).encode())
            codex.stdin.flush()
            for line in codex.stdout:
                if (reply := json.loads(line)).get("id") == 2:
                    return reply["result"]
        finally:
            timer.cancel()
            codex.terminate()
    raise OSError("Codex did not answer")
