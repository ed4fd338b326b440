"""Checks for credentials, hidden characters, subversive instructions and download-and-run."""

from app.skill_format.checks.hits import REDACTED
from app.skill_format.checks.scanner import scan, scan_text

__all__ = ["REDACTED", "scan", "scan_text"]
