"""Bring .venv up to date with `requirements/NAME.txt`: `environment.py server|dev`.

Runs before anything is installed, so it uses the standard library alone.
"""

import fcntl
import hashlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
PYTHON = VENV / "bin" / "python"
LOG = VENV / "install.log"
LOCATION = VENV / "made-at"  # Installed commands name their interpreter by its full path.
UNFINISHED = VENV / "unfinished"
PROJECTS = (ROOT, ROOT / "client")
PLATFORM_CHECK = ROOT / "scripts" / "platforms.py"
# How pip and uv word a failure to reach the package index.
NETWORK_ERROR = re.compile(r"connection broken|error sending request|timed out", re.IGNORECASE)


class Failure(Exception):
    """One line, with the remedy."""


def succeeds(*command: str | Path) -> bool:
    try:
        finished = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, cwd=ROOT)
    except OSError:
        return False
    return finished.returncode == 0


def fingerprint(requirements: Path) -> str:
    files = (requirements, *(project / "pyproject.toml" for project in PROJECTS))
    content = b"\0".join(file.read_bytes() for file in files)
    return hashlib.sha256(os.fsencode(ROOT) + content).hexdigest()


def is_usable() -> bool:
    moved = LOCATION.exists() and LOCATION.read_bytes() != os.fsencode(VENV)
    whole = (VENV / "pyvenv.cfg").exists() and not UNFINISHED.exists()
    return whole and not moved and succeeds(PYTHON, "-I", PLATFORM_CHECK)


def create() -> None:
    if not succeeds(sys.executable, "-m", "venv", "--clear", "--without-pip", VENV):
        raise Failure(
            f"Cannot create {VENV}. Check that you can write there, and that Python has its "
            "venv module (Debian and Ubuntu: apt install python3-venv)."
        )
    UNFINISHED.touch()
    LOCATION.write_bytes(os.fsencode(VENV))


def installer() -> list[str | Path]:
    if succeeds("uv", "--version"):
        return ["uv", "pip", "install", "--compile-bytecode", "--python", PYTHON]
    if succeeds(PYTHON, "-m", "pip", "--version") or succeeds(PYTHON, "-m", "ensurepip"):
        return [PYTHON, "-m", "pip", "install"]
    # Debian ships Python without ensurepip, but often with a pip that can act from outside.
    outside_pip: list[str | Path] = [sys.executable, "-m", "pip", "--python", PYTHON]
    if succeeds(*outside_pip, "--version"):
        return [*outside_pip, "install"]
    raise Failure(
        "This Python has no pip. Install it (Debian and Ubuntu: apt install python3-venv) or uv, "
        "then try again."
    )


def show_progress(line: str) -> None:
    if sys.stderr.isatty():
        width = shutil.get_terminal_size().columns - 1
        print(f"\r\x1b[K{line.strip()[:width]}", end="", file=sys.stderr, flush=True)


def install(requirements: Path, lock: int) -> None:
    editable = [part for project in PROJECTS for part in ("--editable", project)]
    command = [*installer(), "--requirement", requirements.relative_to(ROOT), *editable]
    # Trust the system's certificates, as a company's proxy needs. uv has renamed the switch.
    variables = {"UV_NATIVE_TLS": "1", "UV_SYSTEM_CERTS": "1", "PIP_RETRIES": "2", **os.environ}
    print(f"Installing Python packages into {VENV}", file=sys.stderr, flush=True)
    with (
        LOG.open("w", encoding="utf-8") as log,
        subprocess.Popen(
            command,
            cwd=ROOT,
            env=variables | {"PIP_USER": "0"},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
            pass_fds=[lock],  # An orphaned installer keeps the next one waiting.
        ) as process,
    ):
        last = ""
        for line in process.stdout or ():
            log.write(line)
            show_progress(line)
            last = line.strip() or last
    show_progress("")
    if process.returncode != 0:
        offline = NETWORK_ERROR.search(LOG.read_text(encoding="utf-8"))
        remedy = "Check the network and HTTPS_PROXY" if offline else "Fix what the log reports"
        raise Failure(
            f"Could not install the Python packages ({last[:200]}). {remedy}, then try again; "
            f"the log is {LOG}."
        )


def update(name: str) -> None:
    requirements = ROOT / "requirements" / f"{name}.txt"
    stamp = VENV / f"installed-{name}"
    with Path(__file__).open() as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not is_usable():
            create()
        elif stamp.exists() and stamp.read_text() == fingerprint(requirements):
            return
        stamp.unlink(missing_ok=True)
        install(requirements, lock.fileno())
        UNFINISHED.unlink(missing_ok=True)
        # dev.txt holds all of server.txt, at the same versions.
        for covered in {name, "server"}:
            done = fingerprint(requirements.with_stem(covered))
            stamp.with_name(f"installed-{covered}").write_text(done)


if __name__ == "__main__":
    try:
        update(sys.argv[1])
    except Failure as failure:
        sys.exit(str(failure))
    except OSError as error:
        sys.exit(f"Cannot set up {VENV}: {error}. Run as its owner, or from a clone of your own.")
    except KeyboardInterrupt:
        sys.exit(130)
