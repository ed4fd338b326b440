"""Evals: reading them, routing, indexing their prompts, and the statistics of a run."""
