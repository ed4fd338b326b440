"""From what goes wrong with a skill to a pending version that may put it right."""
