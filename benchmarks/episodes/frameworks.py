"""Real agent frameworks, through the stock OTLP exporter, into a scratch registry.

They are installed in a virtual environment of their own in `--work`. The models are scripts.
"""

import argparse
import subprocess
import tempfile
import venv
from pathlib import Path
from typing import Any

from benchmarks.support.harness import Server, environment_with, print_table, registry_server

ROOT = Path(__file__).parents[2]
PACKAGES = (
    *("pydantic-ai-slim", "langchain", "langgraph", "openai-agents"),
    *("opentelemetry-sdk", "opentelemetry-exporter-otlp-proto-http"),
    "opentelemetry-instrumentation-openai-agents-v2",
    *(f"openinference-instrumentation-{name}" for name in ("langchain", "openai", "openai-agents")),
)
SETUPS = (
    *("pydantic-ai", "langgraph", "openai-agents+genai", "openai-agents+openinference"),
    *("langgraph+unbatched", "openai-agents+genai+openinference+client+unbatched"),
)
TASK = "Refund the last order of jo@example.com"
STEPS = [
    ("find_orders", {"email": "jo@example.com"}, '[{"id": 41}]'),
    ("refund", {"order_id": 14}, "an error"),
    ("refund", {"order_id": 41}, "refunded"),
    ("respond", {"content": "Refunded order 41."}, None),
]
# Four calls, each with 120 tokens in, cached or not, and 12 out.
TOKENS = (4 * 132, 4 * 12)
QUIET = {"LANGSMITH_TRACING": "false", "DO_NOT_TRACK": "1", "PYDANTIC_AI_NO_BANNER": "1"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True)
    parser.add_argument("--only", default="", help="Run only what has this in its name.")
    options = parser.parse_args()
    python = _install(options.work / "venv")
    examples = sorted((ROOT / "examples/agents").glob("*.py"))
    with tempfile.TemporaryDirectory() as home, registry_server(Path(home, "data")) as server:
        server.skillyard("import", str(ROOT / "examples/skills"), "--approve")
        agents = _Agents(server, python, home)
        rows = [agents.check_setup(setup) for setup in SETUPS if options.only in setup]
        rows += [agents.check_example(path) for path in examples if options.only in path.name]
    print_table(["Run", "Tokens", "Faults"], [(*row[:2], row[2] or "none") for row in rows])
    raise SystemExit(any(faults for *_, faults in rows))


def _install(folder: Path) -> Path:
    python = folder / "bin/python"
    if not python.exists():
        venv.create(folder, with_pip=True)
        subprocess.run([python, "-m", "pip", "install", ROOT / "client", *PACKAGES], check=True)
    return python


class _Agents:
    def __init__(self, server: Server, python: Path, home: str) -> None:
        self._server, self._python, self._home = server, python, home

    def check_setup(self, setup: str) -> tuple[str, object, str]:
        episodes = self._run(setup, ROOT / "scripts/framework_agent.py", setup)
        sent = episodes.pop(f"{setup}:messages")
        if not episodes:
            return setup, "", "no episode"
        traced = next(iter(episodes.values()))
        tokens = traced["tokens"] and (traced["tokens"]["total"], traced["tokens"]["output"])
        checks = {
            f"{len(episodes)} episodes": len(episodes) == 1,
            "task": traced["task"] == sent["task"] == TASK,
            f"traced steps {_steps(traced)}": _steps(traced) == STEPS,
            f"steps of the messages {_steps(sent)}": _steps(sent) == STEPS,
            "tokens": tokens == TOKENS,
        }
        return setup, tokens and tokens[0], _failed(checks)

    def check_example(self, path: Path) -> tuple[str, object, str]:
        episode, *others = self._run(path.stem, path).values()
        checks = {
            "several episodes": not others,
            "steps": [step[0] for step in _steps(episode)] == ["explain_query", "respond"],
            "outcome": episode["success"] is True,
            "skills": any(skill["offered"] for skill in episode["skills"]),
        }
        return path.name, (episode["tokens"] or {}).get("total", ""), _failed(checks)

    def _run(self, name: str, *command: str | Path) -> dict[str, Any]:
        """The episodes that a program leaves, by id."""
        token = self._server.token("agent", "default", name=name.replace("+", "-"))
        variables = QUIET | {
            "HOME": self._home,
            "PYTHONPATH": str(ROOT / "client"),
            "SKILLYARD_URL": self._server.url,
            "SKILLYARD_TOKEN": token,
            "OTEL_EXPORTER_OTLP_ENDPOINT": self._server.url,
            "OTEL_EXPORTER_OTLP_HEADERS": f"Authorization=Bearer%20{token}",
            "OTEL_EXPORTER_OTLP_COMPRESSION": "none" if "unbatched" in name else "gzip",
            "OTEL_INSTRUMENTATION_GENAI_CAPTURE_MESSAGE_CONTENT": "span_only",
        }
        subprocess.run([self._python, *command], env=environment_with(variables), check=True)
        own = self._server.connect(token)
        ids = [episode["id"] for episode in own.get("/v1/episodes")["items"]]
        return {id: own.get(f"/v1/episodes/default/{id}") for id in ids}


def _steps(episode: dict[str, Any]) -> list[tuple[str, object, str | None]]:
    """Each framework has its own words for a failure."""
    return [
        (step["action"]["name"], step["action"]["arguments"], _result(step["result"]))
        for step in episode["steps"]
    ]


def _result(text: str | None) -> str | None:
    return "an error" if text and text.startswith(("Error", "An error")) else text


def _failed(checks: dict[str, bool]) -> str:
    return "; ".join(name for name, holds in checks.items() if not holds)


if __name__ == "__main__":
    main()
