"""Checks for credentials, hidden characters, subversive instructions and download-and-run."""

from app.packages.checks.redaction import REDACTED, redact
from app.packages.checks.scanner import scan, scan_text

__all__ = ["REDACTED", "redact", "scan", "scan_text"]
