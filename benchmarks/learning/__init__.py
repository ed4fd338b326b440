"""Benchmarks of `app.learning`."""
