"""Checking that a code skill's files parse. Nothing in them is run."""

import json
import marshal
import re
import shutil
import subprocess
import sys
import time
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from pathlib import Path

from app.skill_format import SKILL_MD, File, Finding, redact_text

MAX_FINDINGS = 20
MAX_SECONDS = 20

_PYTHON_PARSER = Path(__file__).with_name("syntax_parser.py").read_text()
_PYTHON_NAME = f"Python {sys.version_info.major}.{sys.version_info.minor}"
_SUFFIXES = {".py": "python", ".sh": "shell", ".bash": "shell"}
_SHEBANG = re.compile(rb"#![^\n]{0,200}?\b(?:(python)[\d.]*|(?:ba|da)?sh)\b")
_BASH_COMPLAINT = re.compile(r"line (\d+): (?!warning)(.*)")


def check_syntax(files: Sequence[File]) -> list[Finding]:
    deadline = time.monotonic() + MAX_SECONDS
    python = [file for file in files if _language(file) == "python"]
    shell = [file for file in files if _language(file) == "shell"]
    try:
        findings = [*_check_python(python, deadline), *_check_shell(shell, deadline)]
    except subprocess.SubprocessError:
        message = "The syntax check ran out of time or memory. Shorten the longest scripts."
        return [Finding("not_checked", True, SKILL_MD, 1, message, "")]
    return findings[:MAX_FINDINGS]


def _language(file: File) -> str | None:
    if shebang := _SHEBANG.match(file.content):
        return "python" if shebang[1] else "shell"
    return None if file.content.startswith(b"#!") else _SUFFIXES.get(Path(file.path).suffix)


def _check_python(files: Sequence[File], deadline: float) -> Iterator[Finding]:
    if not files:
        return
    # A hostile file can crash the parser or keep it busy, so the parser is a separate process.
    sources = marshal.dumps([file.content for file in files])
    parser = _parse([sys.executable, "-I", "-S", "-c", _PYTHON_PARSER], sources, deadline)
    parser.check_returncode()
    for place, line, cause in json.loads(parser.stdout):
        yield _finding(files[place], line, _PYTHON_NAME, cause)


def _check_shell(files: Sequence[File], deadline: float) -> Iterator[Finding]:
    if not (bash := shutil.which("bash")):
        return
    for file in files:
        # With -n, bash parses and runs nothing. It would miss a `shopt -s extglob` in the script,
        # so that option is always on.
        command = [bash, "--norc", "-n", "-O", "extglob"]
        script = file.content.removeprefix(BOM_UTF8).replace(b"\r\n", b"\n")
        parser = _parse(command, script, deadline)
        if parser.returncode:
            said = _BASH_COMPLAINT.search(parser.stderr.decode(errors="replace"))
            line, cause = (int(said[1]), said[2]) if said else (1, "it cannot be read")
            yield _finding(file, line, "bash", cause)


def _parse(command: list[str], text: bytes, deadline: float) -> subprocess.CompletedProcess[bytes]:
    seconds = deadline - time.monotonic()
    return subprocess.run(
        command, input=text, capture_output=True, timeout=seconds, env={}, cwd="/"
    )


def _finding(file: File, line: int, language: str, cause: str) -> Finding:
    message = f"This is not valid {language}: {redact_text(cause[:2000])[:200]}"
    return Finding("syntax_error", True, file.path, line, message, "")
