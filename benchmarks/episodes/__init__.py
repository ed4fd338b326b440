"""Benchmarks of `app.episodes`."""
