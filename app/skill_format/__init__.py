"""Skill packages as pure values: reading, repairing, hashing, packing, comparing and checking."""

from app.skill_format.checks import REDACTED, scan, scan_text
from app.skill_format.document import read_body
from app.skill_format.file_changes import FileChange, diff_files
from app.skill_format.files import SKILL_MD, File
from app.skill_format.intake import disambiguated, from_archive, from_fields, from_markdown
from app.skill_format.model import Finding, Granularity, Kind, Limits, Notice, Package
from app.skill_format.names import is_valid_name
from app.skill_format.redaction import Redactor, redact_text
from app.skill_format.zipping import build_archive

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
