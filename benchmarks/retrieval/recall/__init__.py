"""Recall: how often it names the next action, when it says nothing, and how fast it is."""
