"""Renumbering the calls of an imported workflow.

A workflow calls other skills by version number. An export holds one version of each skill, so a
skill that was version 7 there can be version 1 here, and the call has to follow.
"""

import io
import json
import zipfile
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from skillyard._files import read_text
from skillyard._local.uploads import JSON, Upload

_WORKFLOW_JSON = "workflow.json"


def repinned(upload: Upload, imported: Mapping[str, int]) -> Upload:
    """Lowers each call that names a later version than the one in `imported`.

    The registry has already parsed this upload, so its steps are known to be well formed.
    """
    if upload.media_type == JSON:
        return replace(upload, content=_repin(upload.content, imported))
    if upload.folder is None:  # An archive that the user packed is never rewritten.
        return upload
    packed, changed = io.BytesIO(), False
    with zipfile.ZipFile(io.BytesIO(upload.content)) as old, zipfile.ZipFile(packed, "w") as new:
        for entry in old.infolist():
            content = old.read(entry)
            revised = _repin(content, imported) if entry.filename == _WORKFLOW_JSON else content
            changed |= revised != content
            new.writestr(entry, revised)
    return replace(upload, content=packed.getvalue()) if changed else upload


def _repin(content: bytes, imported: Mapping[str, int]) -> bytes:
    text = read_text(content)
    fields: dict[str, Any] = json.loads(text)
    changed = False
    for step in fields.get("steps") or ():
        number = imported.get((step.get("skill") or "").rpartition("/")[2])
        if number is not None and int(step["version"]) > number:
            step["version"], changed = number, True
    return (
        (json.dumps(fields, ensure_ascii=False, indent=2) + "\n").encode(errors="replace")
        if changed
        else content
    )
