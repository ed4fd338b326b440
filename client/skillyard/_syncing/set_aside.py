"""Moving a withdrawn skill out of an agent's reach when the user has changed its folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

from skillyard._local.withdrawn import move_aside
from skillyard._syncing.lock import Locked
from skillyard._syncing.plan import Step
from skillyard._syncing.wanted import Wanted, is_withdrawn

if TYPE_CHECKING:
    from skillyard import Client


def set_aside_withdrawn(
    client: "Client", folder: Path, steps: Iterable[Step], wanted: Wanted, ours: Iterable[Locked]
) -> bool:
    """Returns whether any folder moved. Another version may be served by now, so this asks about
    the version that the folder holds."""
    edited = {step.skill.name for step in steps if step.action == "kept" and step.locks}
    withdrawn = {
        entry.name
        for entry in set(ours)
        if entry.name in edited
        and (entry.name not in wanted.skills or is_withdrawn(client, entry.ref))
    }
    for name in withdrawn:
        move_aside(folder / name)
    return bool(withdrawn)
