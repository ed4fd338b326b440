"""Checks for credentials, hidden characters, subversive instructions and download-and-run."""

from app.packages.checks.redaction import REDACTED, redact, redact_text
from app.packages.checks.scanner import scan, scan_text

__all__ = ["REDACTED", "redact", "redact_text", "scan", "scan_text"]
