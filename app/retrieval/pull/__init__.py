"""Following a workflow's calls on behalf of one reader, and one episode."""
