"""Running a program on one step, in a fresh folder. A subclass says how, and reads its output."""

import os
import shutil
import signal
import subprocess
import time
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from skillyard._evaluating.answers import Answer, shortened
from skillyard._evaluating.workspace import Workspace, fresh_workspace, without_registry
from skillyard.errors import InvalidInput
from skillyard.models import EvalStep

_MAX_PRINTED_BYTES = 64 * 1024 * 1024
_ERROR_CHARACTERS = 500


@dataclass(frozen=True)
class Launch:
    arguments: Sequence[str]
    stdin: str
    variables: dict[str, str] = field(default_factory=dict)


class Program(ABC):
    name: str
    mode: str
    # Where the program looks for skills, relative to its working folder.
    skills_folder: Path

    def __init__(self, program: str, timeout: float) -> None:
        if (found := shutil.which(program)) is None:
            raise InvalidInput(
                "agent_not_found", f"There is no program {program!r}. Check --agent."
            )
        self._program, self._timeout = str(Path(found).absolute()), timeout
        self._running: set[int] = set()
        # The caller sets this once the run has started and the registry has named the skill.
        self.skill_name = ""

    def answer(self, step: EvalStep) -> Answer:
        with fresh_workspace() as space:
            space.write(step.inputs)
            space.write(step.skill, self.skills_folder / self.skill_name)
            prompt = "\n\n".join(message["content"] for message in step.messages)
            launch, before = self.launch(space, step, prompt), space.stamps()
            started = time.monotonic()
            try:
                code, printed, complaint = self._run(space, launch)
            except subprocess.TimeoutExpired:
                return Answer(error=f"{self.name} took over {self._timeout:g} s (--timeout).")
            answer = self.read(printed)
            answer.seconds, answer.files = time.monotonic() - started, space.changed_since(before)
        if code and not answer.error:
            cause = shortened(complaint.strip() or answer.output, _ERROR_CHARACTERS)
            answer.error = f"{self.name} exited with {code}. {cause}".strip()
        return answer

    def stop(self) -> None:
        for group in list(self._running):
            _end(group)

    @abstractmethod
    def launch(self, space: Workspace, step: EvalStep, prompt: str) -> Launch: ...

    @abstractmethod
    def read(self, printed: str) -> Answer: ...

    def _run(self, space: Workspace, launch: Launch) -> tuple[int, str, str]:
        """Runs the program, and returns its exit code, standard output and standard error.

        A child that outlives the program would keep a pipe open, so the output goes to files.
        """
        given, out, err = (space.root / name for name in ("stdin", "stdout", "stderr"))
        given.write_text(launch.stdin, "utf-8")
        with given.open("rb") as stdin, out.open("w+b") as stdout, err.open("w+b") as stderr:
            process = subprocess.Popen(
                [self._program, *launch.arguments],
                cwd=space.folder,
                env=without_registry(os.environ) | {"PWD": str(space.folder)} | launch.variables,
                stdin=stdin,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )
            self._running.add(process.pid)
            try:
                code = process.wait(self._timeout)
            finally:
                _end(process.pid)
                self._running.discard(process.pid)
                process.wait()
            stdout.seek(0)
            stderr.seek(0)
            printed, complaint = (
                file.read(_MAX_PRINTED_BYTES).decode(errors="replace") for file in (stdout, stderr)
            )
        return code, printed, complaint


def _end(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)
