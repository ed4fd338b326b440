"""Claude Code and Codex as Skillyard's users: the real agents, and what the hooks cost."""
