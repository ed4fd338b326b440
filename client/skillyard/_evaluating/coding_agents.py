"""Claude Code and Codex, headless, with the user's own login, model and permissions.

Installed skills, hooks, plugins and MCP servers are turned off. Any of them could give the skill to
the arm that must run without it, or record the eval as an episode.
"""

import json
import os
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from skillyard._agents import (
    CLAUDE_CODE,
    CODEX,
    claude_home,
    codex_home,
    skills_folder,
    skills_folders,
)
from skillyard._evaluating.answers import Answer
from skillyard._evaluating.programs import Launch, Program
from skillyard._evaluating.workspace import Workspace, without_registry
from skillyard._files import SKILL_MD
from skillyard._local.storage import read_json
from skillyard._sessions.rows import Row, number, string
from skillyard.models import EvalStep

_BRINGS_SKILLS = ("hooks", "enabledPlugins", "extraKnownMarketplaces", "skillOverrides")
_CLAUDE_TOKENS = ("inputTokens", "outputTokens", "cacheReadInputTokens", "cacheCreationInputTokens")


class _CodingAgent(Program):
    mode = "agent"
    program: str

    def __init__(self, options: Sequence[str], model: str | None, timeout: float) -> None:
        super().__init__(self.program, timeout)
        self.skills_folder = skills_folder(self.name, project=True)
        self._options = [*(["--model", model] if model else []), *options]


class ClaudeCode(_CodingAgent):
    name, program = CLAUDE_CODE, "claude"

    def launch(self, space: Workspace, step: EvalStep, prompt: str) -> Launch:
        # Loading the user's settings the usual way would also load their skills. So Claude Code
        # reads only the project's settings, and gets a filtered copy of the user's as a file.
        settings = space.root / "settings.json"
        settings.write_text(json.dumps(_claude_settings()))
        arguments = ["-p", "--output-format", "stream-json", "--verbose", "--strict-mcp-config"]
        arguments += ["--setting-sources", "project", "--settings", str(settings)]
        arguments += ["--no-session-persistence", *self._options]
        return Launch([*arguments, *(["--tools", ""] if step.kind == "judging" else [])], prompt)

    def read(self, printed: str) -> Answer:
        answer, calls = Answer(error="Claude Code gave no result."), {}
        for row in _rows(printed):
            if row.get("subtype") == "init":
                answer.model = string(row.get("model"))
            elif row.get("type") == "result":
                _read_claude_result(answer, row)
            elif row.get("type") in ("assistant", "user"):
                for block in filter(_is_row, row["message"]["content"]):
                    if block.get("type") == "tool_use":
                        calls[block["id"]] = _call(block["name"], block["input"], "")
                    elif block.get("tool_use_id") in calls:
                        calls[block["tool_use_id"]]["result"] = _as_text(block.get("content"))
        answer.calls = list(calls.values())
        return answer if printed.strip() else Answer()


class Codex(_CodingAgent):
    name, program = CODEX, "codex"

    def launch(self, space: Workspace, step: EvalStep, prompt: str) -> Launch:
        off = ", ".join(f"{{path={_toml(path)}, enabled=false}}" for path in _codex_skills(space))
        servers = _codex_config().get("mcp_servers", {})
        settings = [
            f"skills.config=[{off}]",
            "skills.bundled.enabled=false",
            "mcp_servers={" + ", ".join(f"{_toml(n)}={{enabled=false}}" for n in servers) + "}",
            *(f"features.{name}=false" for name in ("hooks", "plugins", "apps", "memories")),
        ]
        if step.kind == "judging":
            settings.append("features.shell_tool=false")
        options = [word for setting in settings for word in ("-c", setting)]
        arguments = ["exec", "--json", "--ephemeral", "--skip-git-repo-check", *options]
        return Launch([*arguments, *self._options, "-"], prompt)

    def read(self, printed: str) -> Answer:
        answer = Answer(error="Codex did not finish its turn.")
        answer.model = string(_codex_config().get("model"))
        for row in _rows(printed):
            if row.get("type") == "turn.completed":
                tokens = (row["usage"].get(name) for name in ("input_tokens", "output_tokens"))
                answer.error, answer.tokens = None, sum(map(number, tokens))
            elif row.get("type") == "turn.failed":
                answer.error = f"Codex failed: {row['error'].get('message')}"
            elif row.get("type") == "item.completed":
                _read_codex_item(answer, row["item"])
        return answer if printed.strip() else Answer()


def _claude_settings() -> Row:
    own = read_json(claude_home() / "settings.json")
    kept = {key: value for key, value in own.items() if key not in _BRINGS_SKILLS}
    off = {"disableAllHooks": True, "autoMemoryEnabled": False}
    return kept | off | {"env": without_registry(own.get("env") or {})}


def _read_claude_result(answer: Answer, result: Row) -> None:
    answer.output, answer.cost_usd = (
        string(result.get("result")) or "",
        result.get("total_cost_usd"),
    )
    usages = (result.get("modelUsage") or {}).values()
    answer.tokens = sum(number(usage.get(name)) for usage in usages for name in _CLAUDE_TOKENS)
    answer.error = None
    if result.get("is_error"):
        answer.error = f"Claude Code failed: {answer.output or result.get('subtype')}"


def _codex_config() -> Row:
    with suppress(OSError, ValueError):  # Codex says itself what is wrong with the file.
        return tomllib.loads((codex_home() / "config.toml").read_text("utf-8"))
    return {}


def _codex_skills(space: Workspace) -> Iterator[Path]:
    """Each SKILL.md that Codex would load, including those in nested or linked folders."""
    seen = set()
    for folder in [*skills_folders(CODEX, space.root), Path("/etc/codex/skills")]:
        for top, below, names in os.walk(folder, followlinks=True):
            if (real := Path(top).resolve()) in seen:
                below.clear()
            elif SKILL_MD in names:
                yield real / SKILL_MD
            seen.add(real)


def _read_codex_item(answer: Answer, item: Row) -> None:
    """Adds an item to the answer. Checks use Claude Code's tool names, so calls get those names."""
    match item.get("type"):
        case "agent_message":
            answer.output = item["text"]
        case "command_execution":
            answer.calls.append(_call("Bash", item["command"], item.get("aggregated_output")))
        case "file_change":
            for change in item["changes"]:
                tool = "Write" if change.get("kind") == "add" else "Edit"
                answer.calls.append(_call(tool, change["path"], item.get("status")))
        case "web_search":
            answer.calls.append(_call("WebSearch", item.get("query"), ""))
        case "mcp_tool_call":
            tool = f"mcp__{item.get('server')}__{item.get('tool')}"
            answer.calls.append(_call(tool, item.get("arguments"), item.get("result")))


def _call(tool: str, given: Any, result: Any) -> dict[str, str]:
    return {"tool": tool, "input": _as_text(given), "result": _as_text(result)}


def _as_text(value: Any) -> str:
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)


def _toml(value: object) -> str:
    return json.dumps(str(value), ensure_ascii=False)


def _is_row(value: object) -> bool:
    return isinstance(value, dict)


def _rows(printed: str) -> Iterator[Row]:
    for line in printed.split("\n"):
        if line.startswith("{"):
            with suppress(ValueError):
                yield json.loads(line)
