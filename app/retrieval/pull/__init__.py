"""Getting a skill as an agent does: its version, its lessons and the workflows that it calls."""
