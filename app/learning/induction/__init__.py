"""Turning episodes into workflows, rules and notes, which enter through `skills.publish`."""
