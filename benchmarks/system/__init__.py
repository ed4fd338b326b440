"""Benchmarks of the whole server: load, faults and limits."""
