"""Running untrusted Python inside bubblewrap, and nowhere else."""

from app.infra.providers.sandbox.model import (
    Interrupted,
    Limit,
    Outcome,
    SandboxLimits,
    SandboxUnavailable,
)
from app.infra.providers.sandbox.run import run_python

__all__ = ["Interrupted", "Limit", "Outcome", "SandboxLimits", "SandboxUnavailable", "run_python"]
