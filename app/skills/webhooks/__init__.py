"""Telling other systems that something waits for a reviewer, or was quarantined."""

from app.skills.webhooks.outbox import announce

__all__ = ["announce"]
