"""Episodes: each is one attempt at one task, under an id that its agent chooses."""
