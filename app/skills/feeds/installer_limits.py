"""Warnings about the skills in a feed that the `skills` CLI will silently drop or damage."""

from collections.abc import Iterator

from pydantic import Field
from sqlalchemy.orm import Session

from app.infra.db.database import driver_connection
from app.infra.db.tables import VersionKey
from app.settings import MIB
from app.skill_format.fields import metadata_of, text_of
from app.skill_format.frontmatter import read_document
from app.skill_format.yaml_reader import Plain
from app.skills.calls import broken_workflows
from app.skills.feeds import queries
from app.wire import Reply

# The limits of version 1.7 of the `skills` CLI.
_MAX_FILES, _MAX_BYTES = 1000, 50 * MIB

_MESSAGES = {
    "not_served": "It is left out until a version of it is served.",
    "callee_unavailable": "It is left out, since a skill that it calls is unavailable.",
    "too_many_files": f"The CLI drops it, since it has over {_MAX_FILES:,} files.",
    "too_large": f"The CLI drops it, since it is over {_MAX_BYTES // MIB} MiB.",
    "internal": "It is marked internal, so the CLI hides it unless INSTALL_INTERNAL_SKILLS=1.",
    "internal_as_text": "The CLI installs it, since its metadata.internal is in quotes. "
    "To hide it, publish it with `internal: true`.",
    "executables_lost": "The CLI drops executable bits, so its scripts need `sh` or `python` "
    "before them. `skillyard sync` keeps the bits.",
    "callee_missing": "It calls a version of a skill that this feed does not have.",
}


class FeedWarning(Reply):
    skill: str
    code: str = Field(description=f"One of {', '.join(_MESSAGES)}.")
    message: str


def installer_warnings(
    session: Session, namespace_id: int, names: list[str] | None, max_nesting: int
) -> list[FeedWarning]:
    return [
        FeedWarning(skill=skill, code=code, message=_MESSAGES[code])
        for skill, code in sorted(_faults(session, namespace_id, names, max_nesting))
    ]


def _faults(
    session: Session, namespace_id: int, names: list[str] | None, max_nesting: int
) -> Iterator[tuple[str, str]]:
    parameters = {"namespace": namespace_id, "names": names}
    rows = driver_connection(session).execute(queries.TRAITS, parameters).fetchall()
    broken = broken_workflows(session, namespace_id)
    listed = {(skill_id, number) for skill_id, number, *_ in rows}
    yield from ((name, "not_served") for name in set(names or ()) - {row[2] for row in rows})
    for skill_id, number, name, files, size, has_executables, skill_md, calls in rows:
        internal = _internal(skill_md, max_nesting)
        faults = {
            "callee_unavailable": VersionKey(namespace_id, skill_id, number) in broken,
            "too_many_files": files > _MAX_FILES,
            "too_large": size > _MAX_BYTES,
            "internal": internal == "boolean",
            "internal_as_text": internal == "text",
            "executables_lost": has_executables,
            "callee_missing": not listed.issuperset(map(tuple, calls)),
        }
        yield from ((name, code) for code, applies in faults.items() if applies)


def _internal(skill_md: bytes | None, max_nesting: int) -> str | None:
    """Whether `metadata.internal` is true as a "boolean" or as "text". None if it is not true."""
    if skill_md is None:
        return None
    value = metadata_of(read_document(skill_md, max_nesting)).get("internal")
    if text_of(value).lower() != "true":
        return None
    return "boolean" if isinstance(value, Plain) else "text"
