"""One eval in each of the real Claude Code and Codex, with a scripted model.

The user has connected the agent and synced the skill, so hooks, MCP and the installed copy could
each bring it into the arm without it.
"""

import json
import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.support.harness import Server, registry_server
from benchmarks.system.coding_agents.agents import Agent, ClaudeCode, Codex, install_agents
from benchmarks.system.coding_agents.scripted_model import Json, ScriptedModel, scripted_model

NAME, PROMPT = "service-ports", "On which port does our service amber listen?"
FACT, KEY = "amber listens on 7101", "only the judge may read this"
_CHECKS = [{"pattern": "7101"}, f"Names a port ({KEY})", f"Loads the {NAME} skill"]
_FILES = {
    "SKILL.md": f"---\nname: {NAME}\ndescription: Find the port on which our service listens, such "
    f"as amber.\n---\n{FACT}.\n",
    "evals/evals.json": json.dumps([{"prompt": PROMPT, "assertions": _CHECKS}]),
}


class Follower(ScriptedModel):
    """It loads the skill if one is listed, and knows the port only from there."""

    def reply_to(self, path: str, request: Json) -> list[Json]:
        seen, text = json.dumps(request), "I do not know."
        if "<work>" in seen:
            quote = "port 7101" if "port 7101" in seen else ""
            text = json.dumps({"grades": [{"check": 1, "quote": quote, "passed": bool(quote)}]})
        elif FACT in seen:
            text = "It is port 7101."
        elif NAME in seen and not any(done in seen for done in ("toolu_", "function_call_output")):
            read = {
                "name": "exec_command",
                "arguments": {"cmd": f"cat .agents/skills/{NAME}/SKILL.md"},
            }
            load = {"name": "Skill", "arguments": {"skill": NAME}}
            self.calls[:] = [read if "/responses" in path else load]
        events = json.dumps(super().reply_to(path, request))
        return list(json.loads(events.replace('"Done."', json.dumps(text))))


def check_agents(work: Path) -> bool:
    commands, passed = install_agents(work / "npm"), True
    with (
        tempfile.TemporaryDirectory(dir=work) as scratch,
        registry_server(Path(scratch, "registry")) as server,
        scripted_model(Follower) as model,
    ):
        folder = Path(scratch, NAME)
        for path, text in _FILES.items():
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
            (folder / path).write_text(text)
        server.skillyard("publish", "--approve", str(folder))
        for kind in (ClaudeCode, Codex):
            agent = kind(Path(scratch, kind.name), commands, model)
            for claim, holds in _checks(agent, server):
                print(f"{'ok  ' if holds else 'FAIL'} {agent.name}: {claim}", flush=True)
                passed &= holds
    return passed


def _checks(agent: Agent, server: Server) -> Iterator[tuple[str, bool]]:
    agent.skillyard("login", server.url, stdin=server.token("agent", name=agent.name))
    agent.skillyard("connect", agent.name, "--install")
    agent.skillyard("pull", NAME, "--into", str(agent.home / agent.skills_folder))
    if isinstance(agent, Codex):
        agent.trust_hooks()
    usual = agent.ask(PROMPT).seen
    yield "an ordinary session gets the skill and MCP", NAME in usual and "mcp__skillyard" in usual

    agent.model.requests.clear()
    print(agent.skillyard("eval", NAME, "--agent", agent.name, "--runs", "1"))
    requests = [json.dumps(request) for request in agent.model.requests]
    tasks = [seen for seen in requests if PROMPT in seen and "<work>" not in seen]
    judgings = [seen for seen in requests if "<work>" in seen]
    run = server.connect().get(f"/v1/skills/default/{NAME}/versions/1/evals")["runs"][0]
    lifts = [comparison["lift"] for comparison in run["comparisons"]]
    yield "the skill's arm passes and the other fails", (run["agent"], lifts) == (agent.name, [1])
    yield "the first arm is told of it, and reads it", len(tasks) > 1 and FACT in tasks[-2]
    yield "the other arm sees nothing of it", NAME not in tasks[-1] and FACT not in tasks[-1]
    yield "no arm sees a check", not any(KEY in seen for seen in tasks)
    yield "no arm has the registry's tools", not any("mcp__skillyard" in seen for seen in tasks)
    yield "the judge sees no skill", bool(judgings) and not any(NAME in seen for seen in judgings)
    yield "tokens are counted", run["comparisons"][0]["tokens"]["difference"] > 0
