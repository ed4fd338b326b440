"""Checks for credentials, hidden characters, subversive instructions and download-and-run."""

from app.packages.checks.hits import REDACTED
from app.packages.checks.scanner import scan, scan_text

__all__ = ["REDACTED", "scan", "scan_text"]
