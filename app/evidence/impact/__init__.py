"""What all of a namespace's skills do together, measured by its hold-out."""
