"""What redaction misses, and what it damages."""
