"""Induction without a model: the quality of its libraries, and how its cost grows."""
