"""Reading what a prompt says of each result: its text, and the lessons from its use."""

from collections.abc import Sequence

from app.access import Caller
from app.evidence.experience.memory import as_lines, lessons_for
from app.evidence.experience.wording import Meaning
from app.infra.db.tables import VersionKey
from app.infra.registry import Registry
from app.retrieval.search.prompt import Hint
from app.retrieval.search.queries import HINT_TEXTS
from app.retrieval.search.results import Found
from app.retrieval.search.views import Package
from app.skill_format import SKILL_MD, read_body
from app.skills.search_index.packing import binary_cursor, pack_array

PROMPT_LESSONS = 3


def load_hints(
    registry: Registry, caller: Caller, found: Sequence[Found], task: Meaning | None
) -> list[Hint]:
    if not found:
        return []
    keys = zip(*(item.key for item in found), strict=True)
    values = [*map(pack_array, keys, ("int4", "int8", "int4")), SKILL_MD]
    hints = []
    with registry.db.read() as session:
        rows = binary_cursor(session).execute(HINT_TEXTS, values)
        stored = {VersionKey(*row[:3]): row[3:] for row in rows.fetchall()}
        for item in found:
            if item.key not in stored:  # It was purged a moment ago.
                continue
            skill_md, has_lessons, digest, (files, size) = stored[item.key]
            lessons = (
                lessons_for(session, caller, item.key, task, PROMPT_LESSONS) if has_lessons else []
            )
            result = item.result
            warnings = "".join(f"Warning: {warning.message}\n" for warning in result.warnings)
            text = f"{warnings}{result.description}\n\n{read_body(skill_md)}"
            notes, package = as_lines(lessons), Package(digest=digest, files=files, size=size)
            hints.append(Hint(result.namespace, result.name, result.version, text, notes, package))
    return hints
