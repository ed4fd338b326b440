"""Reading the logs of Claude Code and Codex, and reporting a coding session as an episode."""
