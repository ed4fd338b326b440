"""Whether every limit holds, quickly and within a memory cap."""
