"""Search: its quality, its cut-off and its speed, each beside a baseline."""
