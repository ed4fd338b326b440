"""What may be said of a tool's result: how it ended, and the lines that explain a failure.

Output can be a file's contents, and compilers quote source lines. So a line is kept only if it
has the form of an error message.
"""

import re
from itertools import pairwise

from skillyard._sessions.commands import Command, Invocation, is_path, program_name

DONE = "Done"
# Only the end of an output is looked at.
OUTPUT_TAIL = 20_000
_MAX_LINES = 12
_MAX_LINE = 400

_FILE_PRINTERS = {
    *("cat", "bat", "tac", "nl", "head", "tail", "less", "more", "zcat", "xzcat", "get-content"),
    *("grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "select-string"),
    *("sed", "gsed", "awk", "gawk", "perl", "jq", "yq", "cut", "sort", "uniq", "tr", "paste"),
    *("diff", "cmp", "comm", "patch", "column", "fold", "rev", "dd", "tee", "iconv"),
    *("xxd", "od", "hexdump", "strings", "base64", "pdftotext", "unzip"),
}
_GIT_PRINTERS = {"diff", "show", "log", "blame", "grep", "cat-file", "apply", "format-patch"}
_COLOUR = re.compile(r"\x1b\[[0-9;?]*[a-zA-Z]")
# A task runner may begin each line with the task's name.
_CARET = re.compile(r"(\S+ )?[\s|]*[\^~]+\s*")
_TRACEBACK = "Traceback (most recent call last):"
_LABEL = re.compile(r"^\[|:( |$)")
_MESSAGE = re.compile(
    r"""
      \s*[\w./~-]+\.\w+(:\d+:\d+|\(\d+,\d+\)):\ \S        # main.go:3:1: undefined: x
    | \s*\w+_test\.go:\d+:\ \S
    | \s+File\ "[^"]+",\ line\ \d+
    | (E\ +)?[\w.]*(Error|Exception)(:|$)
    | \s*(---\ )?FAIL(ED)?\b
    | [=\s]*(Tests?:?\s+)?\d+\ (failed|failing|errors?|issues?|problems?)\b
    | (?i:error|fatal|hint|usage|panic|npm\ (err!|error))(\[\w+\])?[:\ ]
    """,
    re.VERBOSE,
)
_PROSE = re.compile(r"[A-Za-z(\[./~].*[^{(\[,;=\\]")
_TROUBLE = re.compile(
    r"(?<![\w.-])(errors?|fail(s|ed|ure)?|cannot|can't|could not|couldn't|unable|not found"
    r"|no such|no module|no matches|not (a|set|installed|permitted|allowed)|does not|denied|refused"
    r"|rejected|missing|invalid|illegal|unknown|unrecognized|undefined|unexpected|conflict"
    r"|timed out|already exists|is required|out of date|aborted|please|traceback)(?![\w(=-])",
    re.IGNORECASE,
)
# The agents' own reasons for refusing a call. The text around them can quote a file.
_TOOL_ERROR = re.compile(
    r"File does not exist|File has not been read yet|String to replace not found|Unknown skill"
    r"|Path does not exist|Failed to find expected lines|InputValidationError|Permission to use"
    r"|Sibling tool call errored|exceeds maximum allowed|[Cc]ommand timed out"
)


def command_result(command: Command, exit_code: int, output: str, *, failed: bool) -> str:
    """`failed` can be true with exit code 0, as when a failing test is piped into `tail`."""
    if not failed:
        return f"Exit code {exit_code}"
    heading = f"Error: Exit code {exit_code}" if exit_code else "Error: A check failed. Exit code 0"
    return "\n".join([heading, *_error_lines(command, output)[-_MAX_LINES:]])


def tool_error(output: str) -> str:
    reason = _TOOL_ERROR.search(output[:_MAX_LINE])
    return f"Error: {reason[0]}" if reason else "Error"


def prints_files(invocation: Invocation) -> bool:
    """False for a program such as `tail` when it only trims the output of another."""
    names = [program_name(word) for word in invocation.words]
    if names == ["cat"]:
        return False
    if "git" in names or "gh" in names:
        return not _GIT_PRINTERS.isdisjoint(names)
    if invocation.is_piped_into and names[0] in _FILE_PRINTERS:
        return any(map(is_path, invocation.words[1:]))
    return not _FILE_PRINTERS.isdisjoint(names)


def _error_lines(command: Command, output: str) -> list[str]:
    lines = [line.rstrip() for line in _COLOUR.sub("", output).rstrip().splitlines()]
    invocations = command.invocations
    if not invocations or command.redirects_input or any(map(prints_files, invocations)):
        return [line for line in lines if _is_own_complaint(command, line)]
    prose_start = _start_of_complaints(command, lines)
    return [
        line
        for at, (line, following) in enumerate(pairwise([*lines, ""]))
        # A line that is underlined with carets is quoted source.
        if len(line) <= _MAX_LINE and not _CARET.fullmatch(following)
        if _MESSAGE.match(line)
        or (at >= prose_start and _is_complaint(line, is_last=at == len(lines) - 1))
    ]


def _start_of_complaints(command: Command, lines: list[str]) -> int:
    """The index of the first line in which plain prose may be taken for an error message.

    A program may print a file of prose before it crashes, so lines before a traceback do not count.
    Inline programs often print files, so none of their lines count.
    """
    if command.has_inline_program:
        return len(lines)
    return lines.index(_TRACEBACK) if _TRACEBACK in lines else 0


def _is_complaint(line: str, *, is_last: bool) -> bool:
    """Prose could come from a file, so it counts only with a label or as the last line."""
    is_placed = is_last or _LABEL.search(line)
    return (
        bool(is_placed and _PROSE.fullmatch(line) and _TROUBLE.search(line)) and " = " not in line
    )


def _is_own_complaint(command: Command, line: str) -> bool:
    """A printed file can hold error messages too, so the line must name a program that ran."""
    speakers = {"bash", "zsh", "sh", "(eval)"} | {each.program for each in command.invocations}
    if "git" in speakers:
        speakers.add("fatal")
    speaker = program_name(line.partition(":")[0])
    return len(line) <= _MAX_LINE and speaker in speakers and bool(_TROUBLE.search(line))
