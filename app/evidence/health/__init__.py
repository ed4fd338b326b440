"""A library's health at a glance: its scores, its trials' verdicts and its gaps."""
