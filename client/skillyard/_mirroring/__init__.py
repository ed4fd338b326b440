"""`skillyard import --mirror`: making a namespace follow a folder or a git repository."""
