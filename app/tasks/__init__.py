"""What agents are asked to do: the corpus of tasks, and links from tasks to skills."""
