"""Replacing the secrets in text and in JSON by a marker.

A skill's checks hold a version for review, so they report only what is surely a credential. What
agents record is not reviewed, so redaction takes all that the checks find, and much that they pass.
"""

from app.skill_format.redaction.redactor import Redactor, redact_text

__all__ = ["Redactor", "redact_text"]
