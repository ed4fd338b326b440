"""Any command as the agent: it gets a prompt and a folder, and prints its answer."""

import json
import os
import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from skillyard._agents import AGENTS, CLAUDE_CODE, CODEX, expand_home, skills_folder, skills_folders
from skillyard._evaluating.answers import Answer
from skillyard._evaluating.programs import Launch, Program
from skillyard._evaluating.workspace import Workspace, mirror
from skillyard._sessions.rows import number
from skillyard.models import EvalStep

# Only a whole argument is replaced, so that a prompt never becomes part of a shell's script.
_PLACEHOLDER = re.compile(r"(--?[\w-]+=)?\{(prompt|skill)\}")
_HOMES = ("HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME")


class Command(Program):
    mode = "command"
    skills_folder = skills_folder(CODEX, project=True)

    def __init__(self, words: Sequence[str], timeout: float) -> None:
        super().__init__(words[0], timeout)
        # The arguments may hold a key, so only the names of files among them are stored.
        scripts = [word for word in words[1:] if os.path.isfile(word)]  # noqa: PTH113
        self.name = " ".join(Path(word).name for word in (words[0], *scripts))
        # The command runs in a fresh folder, so the paths of its scripts are made absolute.
        self._arguments = [str(Path(w).absolute()) if w in scripts else w for w in words[1:]]

    def launch(self, space: Workspace, step: EvalStep, prompt: str) -> Launch:
        skill = ""
        if step.skill:
            skill = str(space.folder / self.skills_folder / self.skill_name)
            space.write(step.skill, skills_folder(CLAUDE_CODE, project=True) / self.skill_name)
        values = {"prompt": f" {prompt}" if prompt.startswith("-") else prompt, "skill": skill}
        arguments = [
            (found[1] or "") + values[found[2]] if (found := _PLACEHOLDER.fullmatch(word)) else word
            for word in self._arguments
        ]
        placeholders = filter(None, map(_PLACEHOLDER.fullmatch, self._arguments))
        is_argument = any(found[2] == "prompt" for found in placeholders)
        variables = {"SKILLYARD_EVAL_SKILL": skill} | self._homes_without_skill(space)
        return Launch(arguments, "" if is_argument else prompt, variables)

    def read(self, printed: str) -> Answer:
        """The command prints either its bare answer or `{"result", "tokens", "cost_usd"}`."""
        with suppress(ValueError, RecursionError):
            match json.loads(printed):
                case {"result": str(output), **rest} if rest.keys() & {"tokens", "cost_usd"}:
                    cost = rest.get("cost_usd")
                    cost = cost if isinstance(cost, int | float) else None
                    return Answer(output, tokens=number(rest.get("tokens")) or None, cost_usd=cost)
        return Answer(printed.strip())

    def _homes_without_skill(self, space: Workspace) -> dict[str, str]:
        """Variables that point the command at copies of the home folders that lack the skill.

        If the skill is installed on this machine, every arm could read it and its evals. An
        arbitrary command has no option to turn installed skills off.
        """
        folders = {folder for agent in AGENTS for folder in skills_folders(agent, space.root)}
        copies = [path for folder in folders if (path := folder / self.skill_name).exists()]
        homes = {}
        for variable in filter(os.environ.get, _HOMES):
            home = expand_home(os.environ[variable])
            if hidden := [copy for copy in copies if copy.is_relative_to(home)]:
                mirror(home, space.root / variable, hidden)
                homes[variable] = str(space.root / variable)
        return homes
