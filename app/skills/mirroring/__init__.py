"""Skills that follow a repository. The client reads it; the registry fetches nothing."""
