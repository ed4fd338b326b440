"""What one agent uploads, and what it is worth to another that has no model."""
