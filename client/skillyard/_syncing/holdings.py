"""Which version a skill's folder holds, and what the user has changed in it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from skillyard._digest import Manifest, digest_of
from skillyard._local.changes import Holding, holding, nearest_holding
from skillyard._local.receipts import read_receipt
from skillyard._syncing.lock import Locked, identity

FilesOf = Callable[[Locked], Manifest | None]
"""Fetches a version's manifest, or None if the registry no longer shows that version."""


def recognise(
    path: Path, found: Manifest, had: Sequence[Locked], target: Locked | None, files_of: FilesOf
) -> Holding | None:
    """The version in `had` or `target` that is closest to the folder's files.

    Returns None if the user's own files cannot be told from the skill's.
    """
    entries = [*had, target] if target else list(had)
    if (digest := digest_of(found)) in {entry.digest for entry in entries}:
        return holding(path, found, digest, found)
    known: dict[str, Manifest | None] = {}
    receipt = read_receipt(path)
    if receipt and receipt.skill in {identity(entry.ref) for entry in entries}:
        known[receipt.digest] = receipt.manifest
    for entry in entries:
        if entry.digest not in known:
            known[entry.digest] = files_of(entry)
    nearest = nearest_holding(path, found, known)
    # If the registry hides a version, files that seem to be the user's may be the harmful part of
    # that version. Only a receipt can then show that the user added them.
    if nearest and nearest.added and None in known.values():
        return nearest if receipt and receipt.digest == nearest.digest else None
    return nearest
