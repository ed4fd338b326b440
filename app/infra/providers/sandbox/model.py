from dataclasses import dataclass
from typing import Literal, Self

from app.settings import Settings

Limit = Literal["time", "memory", "files", "output"]


class SandboxUnavailable(Exception):
    """Nothing was run. The message names the cause and the remedy."""


class Interrupted(Exception):
    """The caller asked for the run to end early, so it has no outcome."""


@dataclass(frozen=True)
class SandboxLimits:
    seconds: float
    memory_bytes: int
    processes: int
    disk_bytes: int
    output_bytes: int
    files: int = 20_000

    @classmethod
    def from_settings(cls, settings: Settings) -> Self:
        return cls(
            seconds=settings.sandbox_seconds,
            memory_bytes=settings.sandbox_memory_bytes,
            processes=settings.sandbox_processes,
            disk_bytes=settings.sandbox_disk_bytes,
            output_bytes=settings.sandbox_output_bytes,
        )


@dataclass(frozen=True)
class Outcome:
    exit_code: int
    output: bytes
    report: bytes
    """What the program wrote to the descriptor that SANDBOX_REPORT_FD names."""
    exceeded: Limit | None
    """The limit that stopped the program. At any other limit, a system call fails instead."""
