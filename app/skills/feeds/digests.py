"""The hashes of versions' zips. Each is worked out once, since a version never changes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from app.infra.db.database import DriverConnection
from app.infra.db.tables import VersionKey
from app.infra.registry import Registry
from app.settings import MIB
from app.skill_format import File, build_archive
from app.skills.feeds import queries

_BATCH_BYTES = 8 * MIB


def hash_archive(archive: bytes) -> str:
    return hashlib.sha256(archive).hexdigest()


def compute_digests(registry: Registry, keys: Sequence[VersionKey]) -> dict[VersionKey, str]:
    """Hash and store these versions of one namespace. One that was just purged is left out."""
    digests: dict[VersionKey, str] = {}
    for batch in _batches(registry, keys):
        files: dict[VersionKey, list[File]] = defaultdict(list)
        with registry.db.driver() as connection:
            rows = connection.execute(queries.ARCHIVE_CONTENTS, _parameters(batch), binary=True)
            for skill_id, number, *file in rows:
                files[VersionKey(batch[0].namespace_id, skill_id, number)].append(File(*file))
            found = {key: hash_archive(build_archive(whole)) for key, whole in files.items()}
            # Each batch is stored at once, so that a request that is cut short keeps its progress.
            store_digests(connection, found)
        digests |= found
    return digests


def store_digests(connection: DriverConnection, digests: dict[VersionKey, str]) -> None:
    if digests:
        connection.execute(
            queries.STORE_DIGESTS, _parameters(list(digests)) | {"hashes": list(digests.values())}
        )


def _batches(registry: Registry, keys: Sequence[VersionKey]) -> Iterator[list[VersionKey]]:
    if not keys:
        return
    with registry.db.driver() as connection:
        sizes = connection.execute(queries.ARCHIVE_SIZES, _parameters(keys)).fetchall()
    batch: list[VersionKey] = []
    total = 0
    for skill_id, number, size in sizes:
        if batch and total + size > _BATCH_BYTES:
            yield batch
            batch, total = [], 0
        batch.append(VersionKey(keys[0].namespace_id, skill_id, number))
        total += size
    if batch:
        yield batch


def _parameters(keys: Sequence[VersionKey]) -> dict[str, object]:
    return {
        "namespace": keys[0].namespace_id,
        "skills": [key.skill_id for key in keys],
        "numbers": [key.number for key in keys],
    }
