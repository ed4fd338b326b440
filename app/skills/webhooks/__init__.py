"""Telling other systems that something waits for a reviewer, or was quarantined."""

from app.skills.webhooks.outbox import announce, is_heard

__all__ = ["announce", "is_heard"]
