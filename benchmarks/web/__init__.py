"""Benchmarks of `app.web`."""
