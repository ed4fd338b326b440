"""Which version a skill's folder holds, and what the user has changed in it."""

from collections.abc import Callable, Sequence
from pathlib import Path

from skillyard._digest import Manifest, digest_of
from skillyard._local.changes import Holding, holding, nearest_holding
from skillyard._local.receipts import read_receipt
from skillyard._syncing.lock import Locked, identity

FilesOf = Callable[[Locked], Manifest | None]
"""Asks the registry, which may no longer say."""


def recognise(
    path: Path, found: Manifest, had: Sequence[Locked], target: Locked | None, files_of: FilesOf
) -> Holding | None:
    """The nearest of the versions that it may hold. None if the user's files cannot be told."""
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
    # What seems to be added may be the harmful part of a version that the registry now hides.
    if nearest and nearest.added and None in known.values():
        return nearest if receipt and receipt.digest == nearest.digest else None
    return nearest
