"""Running the tests that a skill carries, and acting on the result."""

from app.skills.test_runs.running import TestRun, run_tests

__all__ = ["TestRun", "run_tests"]
