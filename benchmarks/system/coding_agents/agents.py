"""Running the real agents headless, in a scratch home and with their vendors' traffic off."""

import json
import os
import shutil
import subprocess
import sys
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from benchmarks.system.coding_agents.scripted_model import Json, ScriptedModel
from skillyard._connecting.codex_trust import ask_codex

PACKAGES = ("@anthropic-ai/claude-code@2.1.358", "@openai/codex@0.177.3")


def install_agents(folder: Path) -> Path:
    """Returns the folder that holds their commands."""
    commands = folder / "node_modules/.bin"
    if not (commands / "codex").exists():
        folder.mkdir(parents=True, exist_ok=True)
        npm = ["npm", "install", "--no-audit", "--no-fund", "--prefix", str(folder)]
        subprocess.run([*npm, *PACKAGES], check=True, stdout=sys.stderr)
    return commands


@dataclass(frozen=True)
class Turn:
    session_id: str
    # The agent's last request to the model, as JSON. It holds the whole conversation.
    seen: str


class Agent(ABC):
    name: str
    skills_folder: str

    def __init__(self, home: Path, commands: Path, model: ScriptedModel) -> None:
        self.home, self.project, self.model = home, home / "project", model
        self.project.mkdir(parents=True)
        node = Path(shutil.which("node") or "node").parent
        # Nothing is inherited, so that no key or endpoint of the caller's reaches an agent.
        self.environment = {"HOME": str(home), "PATH": f"{commands}:{node}:{os.defpath}"}
        self.run("git", "init", "-q")
        self.configure()

    def run(self, *command: str, stdin: str = "", **variables: str) -> str:
        """Returns all that it printed, whatever its exit code."""
        ran = subprocess.run(
            command,
            input=stdin,
            env=self.environment | variables,
            cwd=self.project,
            text=True,
            capture_output=True,
            timeout=300,
        )
        return ran.stdout + ran.stderr

    def skillyard(self, *arguments: str, stdin: str = "") -> str:
        client = str(Path(__file__).parents[3] / "client")
        return self.run(
            sys.executable, "-m", "skillyard", *arguments, stdin=stdin, PYTHONPATH=client
        )

    def ask(self, prompt: str, calls: Sequence[Json] = (), resume: str | None = None) -> Turn:
        self.model.calls[:], self.model.requests[:] = calls, []
        output = self.run(*self.command(prompt, resume))
        rows = [json.loads(line) for line in output.splitlines() if line.startswith("{")]
        ids = [row.get("session_id") or row.get("thread_id") for row in rows]
        if not (any(ids) and self.model.requests):
            raise SystemExit(f"{self.name} did not reach the model:\n{output}")
        return Turn(next(filter(None, ids)), json.dumps(self.model.requests[-1]))

    @abstractmethod
    def configure(self) -> None: ...
    @abstractmethod
    def command(self, prompt: str, resume: str | None) -> list[str]: ...
    @abstractmethod
    def read_file(self, path: str) -> Json: ...
    @abstractmethod
    def load_skill(self, name: str) -> Json: ...
    @abstractmethod
    def mcp(self, tool: str, **arguments: str) -> Json: ...
    @abstractmethod
    def ask_after_compaction(self, prompt: str, session_id: str) -> Turn: ...


class ClaudeCode(Agent):
    name = "claude-code"
    skills_folder = ".claude/skills"

    def configure(self) -> None:
        (self.home / ".claude").mkdir()
        (self.home / ".claude/settings.json").write_text('{"cleanupPeriodDays": 40}')
        self.environment |= {
            "ANTHROPIC_BASE_URL": self.model.url,
            "ANTHROPIC_API_KEY": "scripted",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_AUTOUPDATER": "1",
        }

    def command(self, prompt: str, resume: str | None) -> list[str]:
        options = ["--output-format", "json", "--permission-mode", "default"]
        return ["claude", "-p", prompt, *options, *(["--resume", resume] if resume else [])]

    def read_file(self, path: str) -> Json:
        return {"name": "Read", "arguments": {"file_path": path}}

    def load_skill(self, name: str) -> Json:
        return {"name": "Skill", "arguments": {"skill": name}}

    def mcp(self, tool: str, **arguments: str) -> Json:
        return {"name": f"mcp__skillyard__{tool}", "arguments": arguments}

    def ask_after_compaction(self, prompt: str, session_id: str) -> Turn:
        self.ask("/compact", resume=session_id)
        return self.ask(prompt, resume=session_id)


class Codex(Agent):
    name = "codex"
    skills_folder = ".agents/skills"

    def configure(self) -> None:
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(
            'model = "gpt-5"\nmodel_provider = "scripted"\ncheck_for_update_on_startup = false\n'
            "[analytics]\nenabled = false\n[feedback]\nenabled = false\n"
            "[features]\nplugins = false\napps = false\n"
            '[model_providers.scripted]\nname = "Scripted"\nwire_api = "responses"\n'
            f'base_url = "{self.model.url}/v1"\n'
            f'[projects."{self.project}"]\ntrust_level = "trusted"\n'
        )
        self._options: list[str] = []

    def trust_hooks(self) -> None:
        """Make the requests to Codex that its own review screen makes when a person agrees."""
        listed = ask_codex("hooks/list", {"cwds": [str(self.project)]}, self.environment)
        hooks = [hook for place in listed["data"] for hook in place["hooks"]]
        state = {hook["key"]: {"trusted_hash": hook["currentHash"]} for hook in hooks}
        edit = {"keyPath": "hooks.state", "value": state, "mergeStrategy": "upsert"}
        ask_codex("config/batchWrite", {"edits": [edit]}, self.environment)

    def command(self, prompt: str, resume: str | None) -> list[str]:
        resuming = ["resume", resume] if resume else []
        return ["codex", "exec", "--json", *self._options, *resuming, prompt]

    def read_file(self, path: str) -> Json:
        return {"name": "exec_command", "arguments": {"cmd": f"cat {path}"}}

    def load_skill(self, name: str) -> Json:
        return self.read_file(f"{self.home}/{self.skills_folder}/{name}/SKILL.md")

    def mcp(self, tool: str, **arguments: str) -> Json:
        return {"namespace": "mcp__skillyard", "name": tool, "arguments": arguments}

    def ask_after_compaction(self, prompt: str, session_id: str) -> Turn:
        self._options = ["-c", "model_auto_compact_token_limit=50"]
        try:
            return self.ask(prompt, resume=session_id)
        finally:
            self._options = []
