"""`skillyard import`: sending many skills, episodes and logs of coding sessions."""
