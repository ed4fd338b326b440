"""A skill, ready to be sent, from whatever form it is in."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

from skillyard._files import SKILL_MD, pack
from skillyard._local.bundles import Bundle, read_bundle
from skillyard._local.folders import check_size, find_skill_md
from skillyard._local.links import dead_links
from skillyard._local.packed import markdown_in
from skillyard.errors import InvalidInput
from skillyard.models import Message

JSON = "application/json"
MARKDOWN = "text/markdown"
_GZIP = b"\x1f\x8b"
_ARCHIVE_SUFFIXES = (".zip", ".skill", ".tar", ".tar.gz", ".tgz", ".tar.xz", ".tar.bz2")
_MARKDOWN_SUFFIXES = (".md", ".markdown")
_OTHER_COMPRESSION = (b"\xfd7zXZ", b"BZh9", b"7z\xbc\xaf", b"Rar!\x1a", b"\x28\xb5\x2f\xfd")
_ROW_SUFFIXES = (".json", ".jsonl", ".ndjson")
_SURROGATE = re.compile("[\ud800-\udfff]")


@dataclass(frozen=True)
class Upload:
    media_type: str
    content: bytes
    folder: str | None = None
    """The name to use if the skill gives none."""
    warnings: tuple[Message, ...] = ()
    """What was left out, added or found broken while it was read."""


def markdown_upload(text: str | bytes) -> Upload:
    if isinstance(text, bytes):
        return Upload(MARKDOWN, text)
    try:
        return Upload(MARKDOWN, text.encode())
    except UnicodeEncodeError:
        return Upload(MARKDOWN, _SURROGATE.sub("\ufffd", text).encode())


def archive_upload(archive: bytes) -> Upload:
    return Upload("application/gzip" if archive.startswith(_GZIP) else "application/zip", archive)


def is_skill_file(path: Path) -> bool:
    return path.name.lower().endswith(_ARCHIVE_SUFFIXES + _MARKDOWN_SUFFIXES)


def read_upload(path: Path) -> Upload:
    if not path.exists():
        raise InvalidInput("no_such_path", f"{path} does not exist. Check the path.")
    if path.is_dir():
        if find_skill_md(path) is None:
            raise InvalidInput(
                "skill_md_missing",
                f"{path} has no {SKILL_MD}. Name one skill's folder, "
                "or load a tree of them with `skillyard import`.",
            )
        return folder_upload(path, read_bundle(path))
    if path.name.lower().removesuffix(".gz").removesuffix(".xz").endswith(_ROW_SUFFIXES):
        raise InvalidInput("not_a_skill", f"{path} holds JSON. Load it with `skillyard import`.")
    check_size(path, path.stat().st_size)
    content = path.read_bytes()
    if content.startswith(_OTHER_COMPRESSION):
        raise InvalidInput("invalid_archive", f"{path} is neither a zip nor a tar.gz. Repack it.")
    if is_archive(content) or path.name.lower().endswith(_ARCHIVE_SUFFIXES):
        return replace(archive_upload(content), warnings=dead_links(markdown_in(path)))
    return Upload(MARKDOWN, content, fallback_name(path), dead_links({path.name: content}))


def folder_upload(folder: Path, bundle: Bundle) -> Upload:
    return Upload("application/zip", pack(bundle.files), fallback_name(folder), bundle.warnings)


def is_archive(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", _GZIP)) or start[257:262] == b"ustar"


def fallback_name(path: Path) -> str | None:
    """What a folder or a Markdown file is called if its frontmatter gives no name."""
    if path.is_dir():
        return path.resolve().name
    if path.name.lower() == SKILL_MD.lower():
        return path.parent.resolve().name
    return path.stem if path.is_file() else None
