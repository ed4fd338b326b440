"""The files of skills that came with a prompt, in a folder for each digest."""

import os
import re
from pathlib import Path

from skillyard._hooks.connections import Connection, Json, call
from skillyard._local.storage import state_dir

_SAFE_NAME = re.compile(r"\w[\w.-]{0,127}")
_DIGEST = re.compile(r"sha256:([0-9a-f]{16})[0-9a-f]{48}")


def cache_folder() -> Path:
    return state_dir() / "skills"


def folder_for(skill: Json) -> Path:
    """`skill` is a search result that has a `package`."""
    digest = _DIGEST.fullmatch(skill["package"]["digest"])
    if not (digest and all(_SAFE_NAME.fullmatch(skill[key]) for key in ("namespace", "name"))):
        raise ValueError("the registry sent a name that is not safe as a path")
    return cache_folder().joinpath(digest[1], skill["namespace"], skill["name"])


def cached_skill_at(path: str) -> str | None:
    """The `namespace/name` of the cached skill that holds this path, if one does."""
    if not Path(path).is_relative_to(cache_folder()):
        return None
    parts = Path(path).relative_to(cache_folder()).parts
    return "/".join(parts[1:3]) if len(parts) >= 3 else None


def fetch(connection: Connection, skill: Json) -> None:
    """Make the skill's folder hold exactly its files. An agent may have edited an earlier copy."""
    folder, package = folder_for(skill), skill["package"]
    if not _has_digest(folder, package["digest"]):
        from skillyard._files import unpack
        from skillyard._local.install import install

        version = f"/v1/skills/{skill['namespace']}/{skill['name']}/versions/{skill['version']:d}"
        archive = call(connection, f"{version}/archive")
        install(unpack(archive, package["digest"], package["size"]), folder, replacing=None)
    os.utime(folder.parents[1])  # Folders are pruned by the time of their last use.


def _has_digest(folder: Path, digest: str) -> bool:
    import hashlib

    from skillyard._digest import digest_of, manifest_entry

    manifest = {
        path.relative_to(folder).as_posix(): manifest_entry(
            hashlib.sha256(path.read_bytes()).hexdigest(), bool(path.stat().st_mode & 0o100)
        )
        for path in folder.rglob("*")
        if path.is_file()
    }
    return digest_of(manifest) == digest
