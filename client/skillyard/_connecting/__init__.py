"""`skillyard connect`: writing, removing and checking an agent's configuration."""
