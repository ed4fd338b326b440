"""Commands that run code that a reviewer cannot see: downloads, encoded code, remote shells."""

import re
from collections.abc import Iterator

from app.skill_format.checks import shell
from app.skill_format.checks.hits import Budget, Hit, starts_of
from app.skill_format.checks.installers import only_known_installers

RULE = "download_and_run"
_TRIGGERS = (
    *(
        "curl",
        "wget",
        "iwr",
        "irm ",
        "invoke-",
        "downloadstring",
        "downloadfile",
        "fetch -",
        "urlretrieve",
        "urlopen",
    ),
    *("base64", "xxd ", "exec(", "eval(", "iex", "/dev/tcp/", "nc ", "ncat ", "socat "),
    *("mshta", "certutil", "regsvr32", "bitsadmin", "powershell", "pwsh", "deno run", "uv run"),
    *("os.dup2(", "lynx -", "npx ", "pipx run", "download ", "requests.get("),
)
_LOOK_AHEAD = 400
_ADDRESS = re.compile(r"[$:]|\w\.\w")
_CHECKSUM = re.compile(r"sha\d{0,3}sum (?:-a \d+ )?(?:-c|--check)|gpg --verify|cosign verify")
_REMEDY = "Bundle the script with the skill, or install it with a package manager."


def find_downloads(lower: str, budget: Budget) -> Iterator[Hit]:
    end = -1
    for position in sorted(starts_of(lower, _TRIGGERS)):
        if position < end:
            continue
        budget.spend()
        start = lower.rfind("\n", 0, position) + 1
        end = shell.end_of_command(lower, start)
        # The patterns search the whole command, however long, so padding cannot hide a part of it.
        command, following = lower[start:end], lower[end : end + _LOOK_AHEAD]
        for match, blocking, message in _problems(command, following):
            yield Hit(RULE, blocking, start + match.start(), start + match.end(), message)


def _problems(command: str, following: str) -> Iterator[tuple[re.Match[str], bool, str]]:
    fetch = shell.FETCH.search(command)
    piped = _piped(fetch)
    if run := piped or (fetch and shell.SUBSTITUTED.search(command)) or _evaluated(command):
        if only_known_installers(command):
            yield run, False, "This runs a well-known tool's installer from the network."
        else:
            # Advice such as `never pipe curl -s | sh` has no address to fetch, so it does not
            # block.
            blocking = not piped or bool(_ADDRESS.search(command, piped.end()))
            yield run, blocking, f"This downloads code and runs it unseen. {_REMEDY}"
    elif run := _run_later(command, following):
        safer = _CHECKSUM.search(command + following) or only_known_installers(command)
        yield run, not safer, f"This downloads code and then runs it. {_REMEDY}"

    if run := _piped(shell.DECODER.search(command)) or shell.DECODED.search(command):
        yield run, True, "This decodes hidden code and runs it. Bundle the code as plain text."
    if run := shell.REVERSE_SHELL.search(command):
        yield run, True, "This hands a shell to another machine. Remove it."


def _piped(source: re.Match[str] | None) -> re.Match[str] | None:
    return source if source and shell.PIPE.search(source.string, source.end()) else None


def _evaluated(command: str) -> re.Match[str] | None:
    return shell.EVALUATED.search(command) or shell.LAUNCHER.search(command)


def _run_later(command: str, following: str) -> re.Match[str] | None:
    """Finds a download into a file or a variable that this command, or one soon after, runs."""
    if not _ADDRESS.search(command):
        return None
    if told := shell.IN_WORDS.search(command):
        return told
    if held := shell.HELD.search(command):
        variable = re.escape(held[1])
        evaluated = rf"\b(?:exec|eval|iex|sh -c)[( ]\"?(?:await )?\$?{variable}\b"
        return held if re.search(evaluated, command[held.end() :] + following) else None
    saver = shell.SAVER.search(command)
    if saver is None:
        return None
    rest = command[saver.start() :]
    if shell.UNPACKED.search(rest):
        return saver
    names = set(shell.SAVED_AS.findall(rest))
    if shell.KEEPS_NAME.search(rest):
        names.update(url.rpartition("/")[2] for url in shell.URL.findall(rest))
    runs = shell.RUN.finditer(rest + following) if names else ()
    return saver if any(run[1].rstrip(".") in names for run in runs) else None
