"""Evals: routing, and running a skill's cases with and without it.

The registry plans a run, grades it and sums it up. Whoever has the agent, the client or a job here,
only takes steps: it is handed a prompt and gives back what came of it.
"""
