"""Taking withdrawn skills out of a synced folder, before the model can load them.

A sync removes them too, but the start hook does not wait for a slow sync to finish.
"""

import json
import threading
from collections import Counter
from contextlib import suppress
from pathlib import Path
from urllib.parse import quote

from skillyard._hooks.connections import Connection, Json, Refused, call
from skillyard._hooks.deadline import Deadline
from skillyard._local.withdrawn import WITHDRAWN_CODES, move_aside

_IN_FLIGHT = 8


def remove_withdrawn(connection: Connection, skills: dict[Path, Json], deadline: Deadline) -> None:
    """Removes the withdrawn skills. `skills` holds the lock's entry for each folder.

    If the registry fails or is late, the skills found so far are removed before the error is
    raised.
    """
    withdrawn: list[Path] = []
    try:
        deadline.run(lambda: _find(connection, skills, withdrawn))
    finally:
        for folder in withdrawn[:]:
            _remove(folder, skills[folder]["digest"])


def _find(connection: Connection, skills: dict[Path, Json], withdrawn: list[Path]) -> None:
    served = _listed_as_served(connection, list(skills.values()))
    doubtful = [folder for folder, entry in skills.items() if _version_path(entry) not in served]
    errors: list[Exception] = []

    def ask_about(folders: list[Path]) -> None:
        for folder in folders:
            try:
                if _is_withdrawn(connection, skills[folder]):
                    withdrawn.append(folder)
            except Exception as error:
                errors.append(error)

    shares = filter(None, (doubtful[at::_IN_FLIGHT] for at in range(_IN_FLIGHT)))
    threads = [threading.Thread(target=ask_about, args=(share,)) for share in shares]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if errors:
        raise errors[0]


def _listed_as_served(connection: Connection, entries: list[Json]) -> set[str]:
    """For many skills of one namespace, its list is quicker than a request for each."""
    served: set[str] = set()
    for namespace, count in Counter(entry["namespace"] for entry in entries).items():
        if count > _IN_FLIGHT:
            with suppress(Refused):
                page = call(connection, f"/v1/skills?limit=1000&namespace={quote(namespace)}")
                served.update(map(_version_path, json.loads(page)["items"]))
    return served


def _version_path(entry: Json) -> str:
    namespace, name = (quote(entry[key], safe="") for key in ("namespace", "name"))
    return f"/v1/skills/{namespace}/{name}/versions/{entry['version']:d}"


def _is_withdrawn(connection: Connection, entry: Json) -> bool:
    try:
        return bool(json.loads(call(connection, _version_path(entry)))["status"] != "approved")
    except Refused as error:
        if json.loads(error.reply).get("code") in WITHDRAWN_CODES:
            return True
        raise


def _remove(folder: Path, digest: str) -> None:
    from skillyard._digest import digest_of
    from skillyard._local.install import snapshot, uninstall
    from skillyard.errors import LocalChanges

    with suppress(OSError, LocalChanges):  # Another hook may have removed it already.
        if digest_of(found := snapshot(folder)) == digest:
            uninstall(folder, holding=found)
        elif found:
            move_aside(folder)
