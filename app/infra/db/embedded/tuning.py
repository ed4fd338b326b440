"""The embedded Postgres's settings. `ALTER SYSTEM` overrides those in `tuned_settings`."""

import os
from contextlib import suppress
from pathlib import Path

from app.settings import MIB

PORT = 5432  # No TCP port is opened. The number is only part of the socket's name.

# These go on the command line, so that no configuration file can override them. There is no
# password: the socket is in the data folder, which only its owner can enter.
CLOSED_TO_OTHERS = (
    "--listen_addresses=",
    "--unix_socket_directories=.",
    "--unix_socket_permissions=0700",
    f"--port={PORT}",
)

_CONTAINER_LIMITS = ("/sys/fs/cgroup/memory.max", "/sys/fs/cgroup/memory/memory.limit_in_bytes")


def memory_bytes() -> int:
    limits = [os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")]
    for file in _CONTAINER_LIMITS:
        with suppress(OSError, ValueError):
            limits.append(int(Path(file).read_text()))
    return min(limits)


def tuned_settings(memory: int, *, durable: bool) -> dict[str, str]:
    def share(divisor: int, least: int, most: int) -> str:
        return f"{min(max(memory // MIB // divisor, least), most)}MB"

    settings = {
        "cluster_name": "skillyard",
        "timezone": "UTC",
        "log_timezone": "UTC",
        # These shares are small, since the server and the embedding model need the same memory.
        "shared_buffers": share(16, 32, 2048),
        "effective_cache_size": share(2, 128, 65536),
        "work_mem": share(512, 4, 32),
        "maintenance_work_mem": share(16, 64, 1024),  # An HNSW build is fast while it fits.
        "autovacuum_work_mem": "64MB",
        # A parallel index build takes its `maintenance_work_mem` from /dev/shm, which has only 64
        # MB in a container.
        "max_parallel_maintenance_workers": "0",
        "max_connections": "200",
        "jit": "off",  # Compiling takes longer than any of our queries.
        "random_page_cost": "1.1",
        "default_toast_compression": "lz4",
        "wal_compression": "lz4",
        "max_wal_size": "2GB",
        # Searches right after a bulk import need fresh statistics and visibility maps.
        "autovacuum_naptime": "10s",
        "autovacuum_vacuum_scale_factor": "0.05",
        "autovacuum_vacuum_insert_scale_factor": "0.05",
        "autovacuum_analyze_scale_factor": "0.05",
        # A query whose client is gone must not hold its locks, or hold up a restart.
        "client_connection_check_interval": "2s",
        "log_checkpoints": "off",
    }
    if not durable:
        settings |= {
            "fsync": "off",
            "synchronous_commit": "off",
            "full_page_writes": "off",
            "shared_buffers": "128MB",
            "max_wal_size": "256MB",
        }
    return settings
