"""Simulated agents, judged by the real trial code. No language model takes part."""
