"""Benchmarks of `app.infra`."""
