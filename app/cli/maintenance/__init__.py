"""Backing up, restoring, verifying and mending a whole registry."""
