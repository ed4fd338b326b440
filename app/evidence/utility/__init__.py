"""Utility: how well a skill's description fits the tasks of its namespace."""
