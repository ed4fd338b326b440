"""Running a program in the sandbox: start bubblewrap, send the files, and watch until it ends."""

import json
import marshal
import math
import os
import resource
import selectors
import signal
import subprocess
import time
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from threading import Event
from typing import IO

from app.infra.providers.sandbox.filesystem import ENVIRONMENT, HOSTS, PYTHON, mount_options
from app.infra.providers.sandbox.model import (
    Interrupted,
    Limit,
    Outcome,
    SandboxLimits,
    SandboxUnavailable,
)
from app.infra.providers.sandbox.programs import find_bubblewrap
from app.infra.providers.sandbox.seccomp import seccomp_program
from app.infra.providers.sandbox.usage import Meter
from app.settings import KIB, Settings
from app.skill_format import File

_LAUNCHER = Path(__file__).with_name("launcher.py").read_text()
_SAMPLE_SECONDS = 0.025
_USER = 1000
# The limit on processes does not apply to root, so under root the sandbox runs with this id.
# systemd never assigns it, and the embedded Postgres uses lower ones.
_SPARE_ID = 61000


@dataclass(frozen=True)
class _Sandbox:
    process: subprocess.Popen[bytes]
    files: IO[bytes]
    output: IO[bytes]
    report: IO[bytes]
    meter: Meter


def run_python(
    settings: Settings, arguments: Sequence[str], files: Sequence[File], stop: Event | None = None
) -> Outcome:
    """Run `python *arguments` in a throw-away folder that holds `files`. Nothing outlives this."""
    limits = SandboxLimits.from_settings(settings)
    page = resource.getpagesize()
    limits = replace(
        limits,
        disk_bytes=limits.disk_bytes + sum(len(file.content) + page for file in files),
        files=limits.files + sum(1 + file.path.count("/") for file in files),
    )
    with _started(settings, limits, arguments) as sandbox:
        with suppress(BrokenPipeError), sandbox.files:
            for file in files:
                marshal.dump((file.path, file.content, file.executable), sandbox.files)
            marshal.dump(None, sandbox.files)
        output, report, exceeded = _watch(sandbox, limits, stop or Event())
    return Outcome(sandbox.process.returncode, output, report, exceeded)


@contextmanager
def _started(
    settings: Settings, limits: SandboxLimits, arguments: Sequence[str]
) -> Iterator[_Sandbox]:
    bubblewrap = find_bubblewrap(settings)
    is_root = os.geteuid() == 0
    with ExitStack() as ours, ExitStack() as theirs:
        info, info_end = _pipe(reader=ours, writer=theirs)
        report, report_end = _pipe(reader=ours, writer=theirs)
        mapped_end, mapped = _pipe(reader=theirs, writer=ours)
        seccomp, hosts = _holding(seccomp_program(), theirs), _holding(HOSTS, theirs)
        passed = [info_end.fileno(), report_end.fileno(), seccomp, hosts]
        command: list[object] = [bubblewrap, "--unshare-all", "--unshare-user", "--new-session"]
        command += ["--die-with-parent", "--hostname", "sandbox", "--cap-drop", "ALL"]
        command += ["--info-fd", info_end.fileno(), "--seccomp", seccomp, "--chdir", "/"]
        if is_root:
            # Only root may be able to reach the folders to mount, so bubblewrap stays root and the
            # launcher changes user afterwards.
            passed.append(mapped_end.fileno())
            command += ["--userns-block-fd", mapped_end.fileno()]
            command += ["--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        else:
            command += ["--uid", _USER, "--gid", _USER]
        command += mount_options(settings, limits.disk_bytes, hosts)
        command += [PYTHON, "-I", "-S", "-c", _LAUNCHER, _USER, report_end.fileno()]
        command += [limits.memory_bytes, limits.processes, math.ceil(limits.seconds) + 1]
        try:
            theirs.enter_context(_on_one_processor())
            process = subprocess.Popen(
                [*map(str, command), *arguments],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                env=ENVIRONMENT,
                cwd="/",
                umask=0o022,
                pass_fds=passed,
                start_new_session=True,
            )
        except OSError as error:
            raise _unavailable(f"bubblewrap: {error.strerror}") from error
        ours.enter_context(process)
        ours.callback(_kill, process)
        theirs.close()
        assert process.stdin and process.stdout
        try:
            first_pid = json.loads(info.read())["child-pid"]
            if is_root:
                for ids in ("uid_map", "gid_map"):
                    Path(f"/proc/{first_pid}/{ids}").write_text(f"0 0 1\n{_USER} {_SPARE_ID} 1\n")
                mapped.close()
            if not report.read(1):
                raise EOFError
            meter = Meter(first_pid)
        except (OSError, ValueError, EOFError) as error:
            _kill(process)
            said = process.stdout.read().decode(errors="replace").strip().splitlines()
            raise _unavailable(said[-1] if said else repr(error)) from error
        yield _Sandbox(process, process.stdin, process.stdout, report, meter)


def _watch(
    sandbox: _Sandbox, limits: SandboxLimits, stop: Event
) -> tuple[bytes, bytes, Limit | None]:
    output, report = bytearray(), bytearray()
    exceeded: Limit | None = None
    sample_at = time.monotonic()
    deadline = sample_at + limits.seconds
    with selectors.DefaultSelector() as pipes:
        pipes.register(sandbox.output, selectors.EVENT_READ, output)
        pipes.register(sandbox.report, selectors.EVENT_READ, report)
        # bubblewrap itself keeps the output pipe open, so the pipe closes only when the sandbox has
        # ended.
        while pipes.get_map() and not exceeded:
            for pipe, _ in pipes.select(_SAMPLE_SECONDS):
                if chunk := os.read(pipe.fd, 64 * KIB):
                    pipe.data.extend(chunk)
                else:
                    pipes.unregister(pipe.fd)
            if stop.is_set():
                raise Interrupted
            if max(len(output), len(report)) > limits.output_bytes:
                exceeded = "output"
            elif time.monotonic() > deadline:
                exceeded = "time"
            elif time.monotonic() >= sample_at:
                exceeded = sandbox.meter.exceeded(limits)
                sample_at = time.monotonic() + _SAMPLE_SECONDS
    if not exceeded:
        sandbox.process.wait()
    return bytes(output[: limits.output_bytes]), bytes(report[: limits.output_bytes]), exceeded


@contextmanager
def _on_one_processor() -> Iterator[None]:
    """Pins this thread to one processor, which any process that it starts meanwhile inherits."""
    allowed = os.sched_getaffinity(0)
    current = int(Path("/proc/thread-self/stat").read_text().rpartition(")")[2].split()[36])
    os.sched_setaffinity(0, {current if current in allowed else min(allowed)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def _kill(process: subprocess.Popen[bytes]) -> None:
    """The sandbox's first process dies with bubblewrap, and the kernel then ends all the rest."""
    if process.returncode is None:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()


def _pipe(*, reader: ExitStack, writer: ExitStack) -> tuple[IO[bytes], IO[bytes]]:
    """Both ends, each closed with the stack that is given for it."""
    read_fd, write_fd = os.pipe()
    return (
        reader.enter_context(os.fdopen(read_fd, "rb", buffering=0)),
        writer.enter_context(os.fdopen(write_fd, "wb", buffering=0)),
    )


def _holding(content: bytes, stack: ExitStack) -> int:
    """A descriptor from which `content`, a page at most, can be read."""
    with ExitStack() as writing:
        readable, writable = _pipe(reader=stack, writer=writing)
        writable.write(content)
    return readable.fileno()


def _unavailable(cause: str) -> SandboxUnavailable:
    return SandboxUnavailable(
        f"The sandbox cannot start ({cause}). It needs user namespaces, which containers and "
        "some systems block: docs/operate/running.md shows how to allow them."
    )
