"""Loading each result's text and lessons, for the prompt that a search can return."""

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
from app.skills.search_index.packing import cursor_for, pack_keys

PROMPT_LESSONS = 3


def load_hints(
    registry: Registry, caller: Caller, found: Sequence[Found], task: Meaning | None
) -> list[Hint]:
    if not found:
        return []
    with registry.db.driver() as connection:
        values = [*pack_keys([item.key for item in found]), SKILL_MD]
        cursor = cursor_for(connection, HINT_TEXTS)
        rows = cursor.execute(HINT_TEXTS, values, prepare=True).fetchall()
    stored = {VersionKey(*row[:3]): row[3:] for row in rows}
    hints = []
    for item in found:
        if item.key not in stored:  # It was purged a moment ago.
            continue
        skill_md, has_lessons, digest, (files, size) = stored[item.key]
        result = item.result
        warnings = "".join(f"Warning: {warning.message}\n" for warning in result.warnings)
        text = f"{warnings}{result.description}\n\n{read_body(skill_md)}"
        notes = _notes(registry, caller, item.key, task) if has_lessons else []
        package = Package(digest=digest, files=files, size=size)
        hints.append(Hint(result.namespace, result.name, result.version, text, notes, package))
    return hints


def _notes(registry: Registry, caller: Caller, key: VersionKey, task: Meaning | None) -> list[str]:
    with registry.db.read() as session:
        return as_lines(lessons_for(session, caller, key, task, PROMPT_LESSONS))
