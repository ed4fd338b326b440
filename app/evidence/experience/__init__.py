"""Each skill's log of agents' reports, and the memory that is distilled from it."""
