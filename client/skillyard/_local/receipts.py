"""What was installed. Kept in the user's state folder, so that a skill holds only its own files."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from skillyard._digest import Manifest
from skillyard._local.changes import Holding
from skillyard._local.storage import state_file, write_private
from skillyard.errors import LocalChanges

_MAX_NAMED = 5


@dataclass(frozen=True)
class Receipt:
    skill: str
    digest: str
    manifest: Manifest


def read_receipt(folder: Path) -> Receipt | None:
    with suppress(OSError, ValueError):
        match json.loads(_path(folder).read_bytes()):
            case {"skill": str(skill), "digest": str(digest), "manifest": dict(manifest)}:
                return Receipt(skill, digest, manifest)
    return None


def write_receipt(folder: Path, receipt: Receipt) -> None:
    # A failure is harmless: with no receipt, a pull compares the folder with the skill's history.
    with suppress(OSError):
        write_private(_path(folder), json.dumps(asdict(receipt)))


def local_changes(
    folder: Path, skill: str, held: Holding | None, in_the_way: Sequence[str]
) -> LocalChanges:
    remedy = "Pull somewhere else, or overwrite it with --force (force=True)."
    if held is None:
        detail = f"{folder} exists, and is not a version of {skill}. {remedy}"
        return LocalChanges("local_changes", detail, extra={"changes": {}})
    kinds = {"edited": held.edited, "removed": held.removed, "added": in_the_way}
    changes = dict(sorted((path, kind) for kind, paths in kinds.items() for path in paths))
    named = [f"{path} ({change})" for path, change in changes.items()]
    if len(named) > _MAX_NAMED:
        named[_MAX_NAMED:] = [f"and {len(named) - _MAX_NAMED} more"]
    detail = f"{folder} has local changes: {', '.join(named)}. {remedy}"
    return LocalChanges("local_changes", detail, extra={"changes": changes})


def _path(folder: Path) -> Path:
    return state_file("pulls", str(folder.parent.resolve() / folder.name))
