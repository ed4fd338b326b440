"""Benchmarks of `app.skills`."""
