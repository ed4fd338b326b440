"""Finding skills that overlap, and making one of two."""
