"""Skill packages as pure values: reading, repairing, hashing, packing, comparing and checking."""

from app.packages.checks import REDACTED, scan, scan_text
from app.packages.diff import FileChange, diff_files
from app.packages.document import read_body
from app.packages.intake import disambiguated, from_archive, from_fields, from_markdown
from app.packages.model import (
    SKILL_MD,
    File,
    Finding,
    Granularity,
    Kind,
    Limits,
    Notice,
    Package,
)
from app.packages.names import is_valid_name
from app.packages.redaction import Redactor, redact_text
from app.packages.zipping import build_archive

__all__ = [
    "REDACTED",
    "SKILL_MD",
    "File",
    "FileChange",
    "Finding",
    "Granularity",
    "Kind",
    "Limits",
    "Notice",
    "Package",
    "Redactor",
    "build_archive",
    "diff_files",
    "disambiguated",
    "from_archive",
    "from_fields",
    "from_markdown",
    "is_valid_name",
    "read_body",
    "redact_text",
    "scan",
    "scan_text",
]
