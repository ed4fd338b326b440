"""Benchmarks of `app.evidence`."""
