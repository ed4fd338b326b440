"""Reading what a prompt says of each result: its text, and the lessons from its use."""

from collections.abc import Sequence

from app.access import Caller
from app.evidence.experience.memory import as_lines, lessons_for
from app.evidence.experience.wording import Meaning
from app.infra.db.tables import VersionKey
from app.infra.registry import Registry
from app.retrieval.search.prompt import Hint
from app.retrieval.search.results import Found
from app.skill_format import SKILL_MD, read_body
from app.skills.search_index.packing import binary_cursor, pack_array

PROMPT_LESSONS = 3

# Ranking a skill's lessons takes a statement of its own, and most skills have none to rank.
_STATEMENT = """
    SELECT v.namespace_id, v.skill_id, v.number, (
        SELECT content FROM blobs
        WHERE (namespace_id, skill_id, sha256) = (v.namespace_id, v.skill_id, f.sha256)
    ), EXISTS (
        SELECT FROM lessons
        WHERE namespace_id = v.namespace_id AND active AND skill_id = ANY (v.skill_id || ARRAY(
            SELECT id FROM skills
            WHERE namespace_id = v.namespace_id AND merged_into_id = v.skill_id)))
    FROM unnest(%s::int4[], %s::int8[], %s::int4[]) v (namespace_id, skill_id, number), LATERAL (
        SELECT sha256 FROM version_files
        WHERE (namespace_id, skill_id, number, path) = (v.namespace_id, v.skill_id, v.number, %s)
        OFFSET 0) f
"""


def load_hints(
    registry: Registry, caller: Caller, found: Sequence[Found], task: Meaning | None
) -> list[Hint]:
    if not found:
        return []
    keys = zip(*(item.key for item in found), strict=True)
    values = [*map(pack_array, keys, ("int4", "int8", "int4")), SKILL_MD]
    hints = []
    with registry.db.read() as session:
        rows = binary_cursor(session).execute(_STATEMENT, values)
        stored = {VersionKey(*row[:3]): row[3:] for row in rows.fetchall()}
        for item in found:
            if item.key not in stored:  # It was purged a moment ago.
                continue
            skill_md, has_lessons = stored[item.key]
            lessons = (
                lessons_for(session, caller, item.key, task, PROMPT_LESSONS) if has_lessons else []
            )
            result = item.result
            warnings = "".join(f"Warning: {warning.message}\n" for warning in result.warnings)
            text = f"{warnings}{result.description}\n\n{read_body(skill_md)}"
            notes = as_lines(lessons)
            hints.append(Hint(result.namespace, result.name, result.version, text, notes))
    return hints
