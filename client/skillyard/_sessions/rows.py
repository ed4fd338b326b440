"""The rows of a log, read one at a time."""

import io
import json
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from skillyard._compression import open_decompressed

Row = dict[str, Any]

# Parsing a line takes several times its size in memory, so a longer one counts as damaged.
MAX_LINE = 16 * 1024 * 1024


def read_rows(path: Path) -> Iterator[tuple[int, Row | None]]:
    """Each row with its line number, or None for a damaged line.

    The agent may be writing the last line right now, so an unfinished one is not damage.
    """
    with open_decompressed(path, str(path)) as stream:
        # PowerShell redirects an agent's output as UTF-16.
        text = io.TextIOWrapper(stream, json.detect_encoding(stream.peek(4)), errors="replace")
        for number, line in enumerate(iter(lambda: text.readline(MAX_LINE), ""), 1):
            if _is_cut(line):
                while _is_cut(text.readline(MAX_LINE)):
                    pass
                yield number, None
            elif not line.isspace() and ((row := parse(line)) is not None or line[-1] == "\n"):
                yield number, row


def _is_cut(line: str) -> bool:
    return len(line) == MAX_LINE and line[-1] != "\n"


def parse(text: str) -> Row | None:
    try:
        value = json.loads(text.strip("\ufeff\0\x1a"), strict=False)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def time_of(row: Row) -> datetime | None:
    try:
        time = datetime.fromisoformat(row["timestamp"])
    except (KeyError, TypeError, ValueError):
        return None
    return time if time.tzinfo else time.replace(tzinfo=UTC)


def string(value: object) -> str | None:
    return value if isinstance(value, str) and value else None


def number(value: Any) -> int:
    """A count of tokens. Agents write null for one that they do not know."""
    return max(int(value or 0), 0)


def texts_of(content: object) -> list[str]:
    """The texts of a message or a result, which is one string or a list of blocks."""
    blocks = content if isinstance(content, list) else [content]
    texts = (block.get("text") if isinstance(block, dict) else block for block in blocks)
    return [text for text in texts if isinstance(text, str)]
