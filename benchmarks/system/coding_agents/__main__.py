"""Drive the real Claude Code and Codex against a real registry, with a scripted model."""

import argparse
import json
import re
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.support.harness import Server, registry_server
from benchmarks.system.coding_agents.agents import Agent, ClaudeCode, Codex, Turn, install_agents
from benchmarks.system.coding_agents.scripted_model import INPUT_TOKENS, Json, scripted_model

EXAMPLES = Path(__file__).parents[3] / "examples/skills"
PROMPT = "This vendor's CSV file has odd delimiters, a BOM and broken quotes. Read it in Python."
SKILL, SYNCED = "read-messy-csv", "recover-lost-commits"
LESSON = "Look in the reflog of each worktree, since they are kept apart."
# Only a tool call holds this, so a compaction removes it from the conversation.
EARLY = "an early detail"
GIVEN = f'<skill name=\\"default/{SKILL}\\"'

Checks = Iterator[tuple[str, bool]]


class Scenario:
    def __init__(self, agent: Agent, server: Server, options: list[str]) -> None:
        self.agent, self.server, self.options = agent, server, options

    def connect(self, *options: str) -> str:
        return self.agent.skillyard("connect", self.agent.name, *options, *self.options)

    def episode(self, turn: Turn, until: Callable[[Json], object]) -> Json | None:
        """The upload is detached, so wait for it."""
        for _ in range(60):
            with suppress(RuntimeError):
                found: Json = self.server.connect().get(f"/v1/episodes/default/{turn.session_id}")
                if until(found):
                    return found
            time.sleep(0.5)
        return None

    def was_used(self, turn: Turn, name: str) -> bool:
        def lists_it(episode: Json) -> bool:
            return any(one["name"] == name and one["used"] for one in episode["skills"])

        return self.episode(turn, lists_it) is not None

    def install(self) -> Checks:
        token = self.server.token("agent", name=self.agent.name)
        self.agent.skillyard("login", self.server.url, stdin=token)
        self.connect("--install")
        if isinstance(self.agent, Codex):
            yield "--check names the missing trust", "untrusted" in self.connect("--check")
            self.agent.trust_hooks()
        yield "a second install changes nothing", "no change" in self.connect("--install")
        yield "--check finds no problem", json.loads(self.connect("--check", "--json"))["ok"]

    def prompts(self) -> Checks:
        first = self.agent.ask(PROMPT)
        yield "a prompt gets its skill", GIVEN in first.seen
        folder = re.search(rf"{SKILL} (?:are in|are being downloaded to) ([^\s\\\"]+)", first.seen)
        report = {"name": SKILL, "episode": first.session_id, "outcome": "success", "task": EARLY}
        calls = [
            self.agent.read_file(f"{folder and folder[1]}/scripts/clean_csv.py"),
            self.agent.mcp("report_experience", **report),
        ]
        second = self.agent.ask(PROMPT, calls, resume=first.session_id)
        script = (EXAMPLES / SKILL / "scripts/clean_csv.py").read_text()
        yield "its script can be read", re.findall(r"def \w+", script)[0] in second.seen
        yield "a resumed session does not get it again", second.seen.count(GIVEN) == 1
        yield "its use is counted", self.was_used(second, SKILL)
        episode = self.episode(second, lambda found: found["tool_calls"] == len(calls)) or {}
        requests = 1 + len(calls) + 1
        tokens = (episode.get("tokens") or {}).get("input")
        yield "tokens are counted once", tokens == requests * INPUT_TOKENS
        yield "MCP works headless", any(one["reported"] for one in episode.get("skills", []))
        yield "the prompt is not stored", bool(episode) and "vendor" not in json.dumps(episode)
        third = self.agent.ask_after_compaction(PROMPT, first.session_id)
        compacted = EARLY in second.seen and EARLY not in third.seen
        yield "it is there once after compaction", compacted and third.seen.count(GIVEN) == 1
        yield "small talk gets none", "<skill name=" not in self.agent.ask("Thanks, hi!").seen

    def synced_skills(self) -> Checks:
        admin, doomed = self.server.connect(), f"soon-withdrawn-{self.agent.name}"
        admin.post("/v1/skills", {"name": doomed, "description": doomed, "body": doomed})
        decisions = f"/v1/skills/default/{doomed}/versions/1/reviews"
        admin.post(decisions, {"decision": "approve"})
        self.agent.skillyard("sync", self.agent.name, SYNCED, doomed)
        folder = self.agent.home / self.agent.skills_folder / doomed
        (folder / "notes.txt").write_text("mine")
        admin.post(decisions, {"decision": "quarantine", "comment": "A check."})
        turn = self.agent.ask("Go on.", [self.agent.load_skill(SYNCED)])
        yield "a synced skill's use is counted", self.was_used(turn, SYNCED)
        pointed = isinstance(self.agent, Codex) and "LESSONS.md" in turn.seen
        yield "the model gets its lessons, or their file's name", pointed or LESSON in turn.seen
        kept = any(self.agent.home.glob(".*/withdrawn-skills/*/notes.txt"))
        yield "a quarantined one is gone, and the user's file kept", not folder.exists() and kept

    def trials(self) -> Checks:
        admin, namespace = self.server.connect(), "/v1/namespaces/default"
        admin.request("PATCH", namespace, {"holdout": 0.5})
        script = (EXAMPLES / SKILL / "scripts/clean_csv.py").read_text()
        read = self.agent.mcp("get_skill_file", name=SKILL, path="scripts/clean_csv.py")
        # By whether the prompt got the skill: whether the tool, given no episode, gave it too.
        arms: dict[bool, bool] = {}
        while len(arms) < 2:
            seen = self.agent.ask(PROMPT, [read]).seen
            arms[GIVEN in seen] = re.findall(r"def \w+", script)[0] in seen
        admin.request("PATCH", namespace, {"holdout": 0})
        yield "a session's draw holds over MCP", arms == {True: True, False: False}

    def outage(self) -> Checks:
        process = psutil.Process(self.server.pid)
        process.suspend()
        try:
            turn = self.agent.ask(PROMPT)
        finally:
            process.resume()
        yield "the prompt goes on while the registry hangs", GIVEN not in turn.seen
        self.agent.ask("Thanks, hi!")
        recorded = self.episode(turn, lambda found: found["tokens"])
        yield "that session is recorded afterwards", recorded is not None

    def uninstall(self) -> Checks:
        self.connect("--uninstall")
        seen = self.agent.ask(PROMPT).seen
        yield "nothing is left after --uninstall", GIVEN not in seen and "mcp__skill" not in seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--work", type=Path, required=True, help="where the agents are installed")
    parser.add_argument("--agent", choices=[ClaudeCode.name, Codex.name], help="only this one")
    parser.add_argument("--project", action="store_true", help="connect with --project")
    arguments = parser.parse_args()
    work, failures = arguments.work.resolve(), 0
    commands = install_agents(work / "npm")
    with (
        tempfile.TemporaryDirectory(dir=work, ignore_cleanup_errors=True) as scratch,
        registry_server(Path(scratch, "registry")) as server,
        scripted_model() as model,
    ):
        server.skillyard("import", "--approve", str(EXAMPLES))
        server.skillyard("report", SYNCED, "--note", LESSON)
        server.skillyard("notes", "approve", SYNCED, "1")
        for kind in (ClaudeCode, Codex):
            if arguments.agent in (None, kind.name):
                agent = kind(Path(scratch, kind.name), commands, model)
                failures += _run(Scenario(agent, server, ["--project"] * arguments.project))
    raise SystemExit(f"{failures} checks failed." if failures else 0)


def _run(scenario: Scenario) -> int:
    parts = (scenario.install, scenario.prompts, scenario.synced_skills, scenario.trials)
    failures = 0
    for part in (*parts, scenario.outage, scenario.uninstall):
        for claim, holds in part():
            print(f"{'ok' if holds else 'FAILED':<6}  {scenario.agent.name}: {claim}", flush=True)
            failures += not holds
    return failures


if __name__ == "__main__":
    main()
