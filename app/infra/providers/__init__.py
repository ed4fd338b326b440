"""Outside programs and models."""
