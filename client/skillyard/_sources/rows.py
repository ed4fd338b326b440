"""Skills and episodes from JSON Lines, read one line at a time."""

import io
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from skillyard._calls import as_json
from skillyard._compression import open_decompressed
from skillyard._files import encoding_of, read_text
from skillyard._local.names import fold, name_in
from skillyard._local.uploads import JSON, Upload, markdown_upload
from skillyard._sources.episode_rows import EpisodeRow, episode_row, is_episode
from skillyard._sources.items import Item, Refusal
from skillyard.errors import InvalidInput

_FIELDS = ("name", "description", "body", "kind", "granularity", "files", "variables", "steps")
_MAX_LINE = 128 * 1024 * 1024


def read_rows(path: Path, label: str) -> Iterator[Item | EpisodeRow | Refusal]:
    seen_row = False
    for number, line in enumerate(read_lines(path, label), 1):
        # Files that were joined with `cat` have a byte order mark at each seam.
        line = line.lstrip("\ufeff").strip()
        if not line:
            continue
        if not seen_row and (line == "{" or line.startswith("[")):
            raise InvalidInput(
                "not_json_lines",
                f"{label} is one JSON document, not JSON Lines. Put each item on a line of its "
                "own: `jq -c '.[]'` does that for a list, and `jq -c .` for indented objects.",
            )
        seen_row = True
        source = f"{label}:{number}"
        try:
            yield _item(source, _parse(line))
        except ValueError as error:
            yield Refusal(source, "malformed_line", str(error))


def read_lines(path: Path, label: str) -> Iterator[str]:
    """The lines of a file, which may be compressed and in any encoding."""
    with open_decompressed(path, label) as stream:
        encoding = encoding_of(stream.peek(4))
        # UTF-16 and UTF-32 must be decoded to find their line ends. In any other file, rows
        # may come from different systems, so each row's bytes are decoded by themselves.
        is_wide = encoding.startswith(("utf-16", "utf-32"))
        text = io.TextIOWrapper(stream, encoding if is_wide else "latin-1", "surrogateescape")
        while line := text.readline(_MAX_LINE):
            if len(line) == _MAX_LINE:
                raise EOFError(f"a line is over {_MAX_LINE >> 20} MiB")
            yield line if is_wide else read_text(line.encode("latin-1"))


def _parse(line: str) -> dict[str, Any]:
    try:
        row = json.loads(line, strict=False)
    except json.JSONDecodeError as error:
        reason = error.msg.removesuffix(" at")
        raise ValueError(f"It is not JSON: {reason} at column {error.colno}.") from None
    except RecursionError:
        raise ValueError("It is nested too deeply.") from None
    if not isinstance(row, dict):
        raise ValueError("It is not a JSON object.")
    return {key.strip().lower(): value for key, value in row.items()} | row


def _item(source: str, row: dict[str, Any]) -> Item | EpisodeRow:
    name, namespace = _label(row, "name"), _label(row, "namespace")
    base_version = row.get("base_version")
    if base_version is not None and type(base_version) is not int:
        raise ValueError("Its `base_version` is not a whole number.")
    if row.get("body") is not None and row.get("description") is not None:
        upload = Upload(JSON, as_json({key: row.get(key) for key in _FIELDS} | {"name": name}))
        likely_name = fold(name or str(row["description"]))
        return Item(source, likely_name, lambda: upload, None, namespace, base_version)
    if is_episode(row):
        return episode_row(source, row, _label(row, "id"), namespace)
    if not isinstance(row.get("text"), str):
        raise ValueError(
            "It needs `text` (a whole SKILL.md), or `description` and `body`; or, to be an "
            "episode, `steps` or `messages`."
        )
    if row.get("files"):
        raise ValueError("`files` go with `description` and `body`, not with `text`.")
    upload = markdown_upload(row["text"])
    likely_name = fold(name) if name else name_in(upload.content)
    return Item(source, likely_name, lambda: upload, name, namespace, base_version)


def _label(row: dict[str, Any], key: str) -> str | None:
    value = row.get(key)
    if value is not None and type(value) not in (str, int):
        raise ValueError(f"Its `{key}` is not a string.")
    return None if value is None else str(value).strip() or None
