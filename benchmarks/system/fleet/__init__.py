"""Trials of a fleet of real processes, under load and under faults. Each passes or fails."""
