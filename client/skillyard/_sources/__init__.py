"""Reading skills, episodes and tasks from the paths that a user names."""
