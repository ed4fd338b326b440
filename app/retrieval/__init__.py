"""What an agent gets: search results, a skill, recalled actions, and context for its prompt."""
