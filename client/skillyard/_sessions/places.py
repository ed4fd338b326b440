"""Where a coding session took place: its project, and paths without the person's home folder."""

import re
import subprocess
from contextlib import suppress
from functools import cache
from pathlib import Path, PureWindowsPath

_HOME = r"(?:[A-Za-z]:)?[/\\](?:home|Users)[/\\][\w.@-]+|/root"
_END = r"(?![\w@-]|\.\w)"
_ANY_HOME = re.compile(rf"(?:(?<![\w.~])|(?<=\s-[A-Za-z]))(?:{_HOME}){_END}")
_ANY_DASHED_HOME = re.compile(r"(?<=/)-(?:home|Users)-\w+")
_WORKTREE = re.compile(r"[/\\]\.(?:claude[/\\])?worktrees[/\\].*")
_REMOTE = re.compile(
    r"(?:\w+://(?:.*@)?|.*@)([\w.-]+)(?::\d+/|[:/])([^?#]+?)(?:\.git)?/?(?:[?#].*)?"
)


class PathShortener:
    """Makes the paths in a text relative to the project, or else to `~`."""

    def __init__(self, cwd: str | None) -> None:
        cwd = (cwd or "").rstrip("/\\")
        homes = {str(Path.home()), *(found[0] for found in [_ANY_HOME.match(cwd)] if found)}
        folders = {cwd: "."} | dict.fromkeys(homes, "~")
        # Claude Code names its own folders after a path, with dashes for the slashes.
        dashed = {re.sub(r"\W", "-", home): "-~" for home in homes if home.count("/") > 1}
        self._rules = [
            (re.compile(rf"(?<![\w.~]){re.escape(folder)}{_END}"), short)
            for folder, short in sorted(folders.items(), key=lambda each: -len(each[0]))
            if len(folder) > 1
        ]
        self._rules += [(re.compile(rf"{name}\b"), short) for name, short in dashed.items()]
        self._rules += [(_ANY_HOME, "~"), (_ANY_DASHED_HOME, "-~")]

    def __call__(self, text: str) -> str:
        for pattern, short in self._rules:
            text = pattern.sub(short, text)
        return text


def project_of(cwd: str | None, remote: str | None) -> str | None:
    """`host/owner/repository` where git knows it, and otherwise the name of the folder."""
    folder = _WORKTREE.sub("", cwd or "")
    # The pattern leaves out any password in the URL.
    if found := _REMOTE.fullmatch(remote or _remote_of(folder)):
        return f"{found[1]}/{found[2]}"
    if _ANY_HOME.fullmatch(folder) or Path(folder) == Path.home():
        return None
    # A Windows path takes either kind of slash.
    return PureWindowsPath(folder).name or None


@cache
def _remote_of(folder: str) -> str:
    command = ["git", "-C", folder, "config", "--get", "remote.origin.url"]
    with suppress(OSError, ValueError, subprocess.SubprocessError):
        if Path(folder).is_absolute() and Path(folder).is_dir():
            return subprocess.check_output(command, text=True, timeout=5).strip()
    return ""
