"""Links, and which kind of memory suits a namespace."""
