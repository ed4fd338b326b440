"""Benchmarks of `app.retrieval`."""
