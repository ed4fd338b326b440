"""The index of steps by the state in which they were taken. `app.retrieval.recall` searches it."""
