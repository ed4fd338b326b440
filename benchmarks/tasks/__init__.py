"""Benchmarks of `app.tasks`."""
