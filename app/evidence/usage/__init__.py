"""Who uses which skill, counted in episodes."""
