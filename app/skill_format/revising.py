"""A new package from a served one, changed only where asked."""

from collections.abc import Collection, Sequence

from app.errors import Invalid
from app.skill_format.files import SKILL_MD, File
from app.skill_format.frontmatter import read_document
from app.skill_format.intake import from_archive
from app.skill_format.model import Limits, Package
from app.skill_format.paths import check_paths
from app.skill_format.zipping import build_archive
from app.text import clean_text


def revised(
    files: Sequence[File],
    limits: Limits,
    *,
    name: str,
    description: str | None = None,
    body: str | None = None,
    put: Sequence[File] = (),
    remove: Collection[str] = (),
) -> Package:
    check_paths(file.path for file in put)
    kept = {file.path: file for file in files}
    for path in remove:
        if path == SKILL_MD or kept.pop(path, None) is None:
            raise Invalid("invalid_path", f"{path[:200]!r} is not a file that can be removed.")
    kept |= {file.path: file for file in put}
    if description is not None or body is not None:
        document = read_document(kept[SKILL_MD].content, limits.nesting)
        if description is not None and description != document.get("description"):
            document.put("description", clean_text(description))
        if body is not None and body != document.body:
            gap = "\n" if document.after.startswith(document.newline) or body[:1] == "\n" else ""
            text = body.encode(errors="replace").decode().replace("\r\n", "\n")
            document.after = (gap + text).replace("\n", document.newline)
        kept[SKILL_MD] = File(SKILL_MD, document.render())
    return from_archive(build_archive(kept.values()), limits, name=name)
