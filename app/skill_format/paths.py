"""Which paths a skill may hold: those that are safe to write on Linux, macOS and Windows."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from app.errors import Invalid, TooLarge
from app.skill_format.model import Limits, Notice
from app.text import quoted

_MAX_PART_BYTES = 255
_MAX_PATH_BYTES = 1024
_JUNK = re.compile(
    r"\.git|\.venv|__macosx|__pycache__|\.ds_store|\._.*|icon\r|\.appledouble|\.localized"
    r"|\.spotlight-v100|\.trashes|\.fseventsd|(?:eh)?thumbs\.db|desktop\.ini|\$recycle\.bin"
    # WSL shows NTFS alternate data streams as files named `file:stream`. On Windows, that colon
    # appears as U+F03A.
    r"|.*zone\.identifier(?::\$data)?|.*[:\uf03a](?:com\.(?:dropbox|apple)\..*|mshield|sec\.\w+)"
)
# People keep passwords under these names, often in a form that no check would recognise.
_SECRET = re.compile(
    r"(?!.*(?:example|sample|template|\.(?:dist|tmpl|tpl)\Z))(?:\.env(?:rc)?(?:[._~-].*)?|.*\.env)"
    r"|\.flaskenv|\.dev\.vars|\.ssh|\.aws|\.gnupg|[._]netrc|\.pypirc|\.pgpass|\.git-credentials"
    r"|\.credentials\.json|id_(?:rsa|dsa|ecdsa|ed25519)"
)
_DRIVE = re.compile(r"[a-zA-Z]:")
_NOT_ON_WINDOWS = re.compile(r'[<>:"|?*]|[. ]\Z')
_DEVICE = re.compile(
    r"(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[1-9¹²³]|git~\d) *(?:\.|\Z)", re.IGNORECASE
)
# Persian, Indic scripts and emoji need the joiners. Some file systems ignore them in names.
_JOINERS = dict.fromkeys((0x200C, 0x200D))


def normalised(raw: str) -> str:
    """The path with forward slashes, in NFC and without `.` parts. Refuses one that escapes."""
    if len(raw) > _MAX_PATH_BYTES:
        raise unsafe(raw, f"is longer than {_MAX_PATH_BYTES:,} bytes", "Shorten it.")
    path = unicodedata.normalize("NFC", raw.replace("\\", "/"))
    parts = [part for part in path.split("/") if part not in ("", ".")]
    if path.startswith("/") or _DRIVE.match(path) or ".." in parts:
        raise unsafe(raw, "points outside the skill's folder", "Use a relative path without '..'.")
    return "/".join(parts)


def is_junk(path: str) -> bool:
    return any(_JUNK.fullmatch(part) or _SECRET.fullmatch(part) for part in folded(path).split("/"))


def junk_notices(paths: Sequence[str]) -> list[Notice]:
    if not paths:
        return []
    shown = ", ".join(map(quoted, paths[:3]))
    more = f" and {len(paths) - 3:,} more" if len(paths) > 3 else ""
    return [Notice("junk_dropped", f"Left out as not part of the skill: {shown}{more}.")]


def check_paths(paths: Iterable[str]) -> None:
    """Refuse normalised paths that some system cannot write, or would write to one place."""
    seen: dict[str, tuple[str, bool]] = {}
    for path in paths:
        _check_portable(path)
        place, is_file = path, True
        while place:
            key = folded(place)
            if key not in seen:
                seen[key] = (place, is_file)
            elif is_file or seen[key] != (place, False):
                raise Invalid(
                    "path_collision",
                    f"{quoted(path)} collides with {quoted(seen[key][0])}: some systems would "
                    "write them to the same place. Rename or remove one of the two.",
                )
            else:
                break
            place, is_file = place.rpartition("/")[0], False


def check_totals(files: int, size: int, limits: Limits) -> None:
    if files > limits.files:
        raise TooLarge(
            "too_many_files",
            f"The skill has more than {limits.files:,} files, the limit "
            "(SKILLYARD_MAX_SKILL_FILES). Leave out dependencies and generated files.",
        )
    if size > limits.skill_bytes:
        raise TooLarge(
            "skill_too_large",
            f"The skill is over the limit of {limits.skill_bytes:,} bytes, packed or unpacked "
            "(SKILLYARD_MAX_SKILL_BYTES). Leave out large files.",
        )


def unsafe(path: str, problem: str, remedy: str) -> Invalid:
    return Invalid("unsafe_path", f"The path {quoted(path)} {problem}. {remedy}")


def _check_portable(path: str) -> None:
    if not path:
        raise unsafe(path, "names no file", "Give the file a name.")
    categories = map(unicodedata.category, path.translate(_JOINERS))
    if not path.isprintable() and not {"Cc", "Cf", "Cs", "Zl", "Zp"}.isdisjoint(categories):
        raise unsafe(path, "holds a control or invisible character", "Rename the file.")
    for part in path.split("/"):
        if len(part.encode()) > _MAX_PART_BYTES or len(path.encode()) > _MAX_PATH_BYTES:
            raise unsafe(path, "is too long for common file systems", "Shorten it.")
        visible = part.translate(_JOINERS)
        if not visible or _NOT_ON_WINDOWS.search(visible) or _DEVICE.match(visible):
            raise unsafe(
                path,
                "cannot be written on Windows",
                'Rename it, avoiding <>:"|?*, a final dot or space, and device names such as NUL.',
            )


def folded(path: str) -> str:
    if path.isascii():
        return path.lower()
    # Windows compares upper case, macOS case-folded and decomposed text.
    return unicodedata.normalize("NFD", path.translate(_JOINERS).upper().casefold())
