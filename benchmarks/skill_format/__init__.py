"""Benchmarks of `app.skill_format`."""
