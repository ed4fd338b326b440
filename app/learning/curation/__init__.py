"""Keeping a library fresh: refining, merging, pruning and promoting skills. People decide."""
