"""The hashes of versions' zips. Each is worked out once, since a version never changes."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence

from app.infra.db.database import DriverConnection
from app.infra.db.tables import VersionKey
from app.infra.registry import Registry
from app.settings import MIB
from app.skill_format import File, build_archive

_BATCH_BYTES = 8 * MIB

# OFFSET 0 keeps each look-up on its index, even right after an import, when statistics are stale.
_FILES = """
    FROM unnest(%(skills)s::bigint[], %(numbers)s::int[]) AS v (skill_id, number), LATERAL (
        SELECT * FROM version_files
        WHERE (namespace_id, skill_id, number) = (%(namespace)s, v.skill_id, v.number) OFFSET 0) f
"""
_SIZES = f"SELECT v.skill_id, v.number, sum(f.size) {_FILES} GROUP BY 1, 2 ORDER BY 1, 2"
_CONTENTS = f"""
    SELECT v.skill_id, v.number, f.path, (
        SELECT content FROM blobs
        WHERE (namespace_id, skill_id, sha256) = (f.namespace_id, f.skill_id, f.sha256)
    ), f.executable {_FILES}
"""
_STORE = """
    INSERT INTO archive_digests (namespace_id, skill_id, number, sha256)
    SELECT %(namespace)s, * FROM unnest(
        %(skills)s::bigint[], %(numbers)s::int[], %(hashes)s::text[]) ORDER BY 2, 3
    ON CONFLICT (namespace_id, skill_id, number) DO UPDATE SET sha256 = excluded.sha256
"""


def hash_archive(archive: bytes) -> str:
    return hashlib.sha256(archive).hexdigest()


def compute_digests(registry: Registry, keys: Sequence[VersionKey]) -> dict[VersionKey, str]:
    """Hash and store these versions of one namespace. One that was just purged is left out."""
    digests: dict[VersionKey, str] = {}
    for batch in _batches(registry, keys):
        files: dict[VersionKey, list[File]] = defaultdict(list)
        with registry.db.driver() as connection:
            rows = connection.execute(_CONTENTS, _parameters(batch), binary=True)
            for skill_id, number, *file in rows:
                files[VersionKey(batch[0].namespace_id, skill_id, number)].append(File(*file))
            found = {key: hash_archive(build_archive(whole)) for key, whole in files.items()}
            # Batch by batch, so that a request that is cut short has not worked in vain.
            store_digests(connection, found)
        digests |= found
    return digests


def store_digests(connection: DriverConnection, digests: dict[VersionKey, str]) -> None:
    if digests:
        connection.execute(_STORE, _parameters(list(digests)) | {"hashes": list(digests.values())})


def _batches(registry: Registry, keys: Sequence[VersionKey]) -> Iterator[list[VersionKey]]:
    if not keys:
        return
    with registry.db.driver() as connection:
        sizes = connection.execute(_SIZES, _parameters(keys)).fetchall()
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
