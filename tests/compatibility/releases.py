"""Where the record of each release is kept. `scripts/release` writes it."""

import hashlib
from pathlib import Path

ROOT = Path(__file__).parents[2]
RELEASED = Path(__file__).with_name("released")
HTTP_BASELINE = ROOT / "openapi" / "baseline.json"
PROGRAM_BASELINE = RELEASED / "interfaces.json"
SHOWN_NAMES = RELEASED / "shown_names.json"
CHANGED_REPLIES = RELEASED / "changed_replies.json"


def migration_hashes():
    return {
        path.name: hashlib.sha256(path.read_text(encoding="utf-8").encode()).hexdigest()
        for path in sorted((ROOT / "migrations" / "versions").glob("[0-9]*.py"))
    }
