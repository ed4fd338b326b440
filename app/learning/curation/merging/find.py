"""Suggesting merges among a namespace's served skills."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from sqlalchemy import func, select, tuple_

from app.infra.db.tables import ReportTally, SearchDocument, Skill, Standing
from app.infra.providers.embedders import Vectors
from app.infra.registry import Registry
from app.learning.curation.merging import queries
from app.learning.curation.merging.overlap import (
    MIN_LIKENESS,
    PhraseCounts,
    overlaps,
    pairs_by_meaning,
    pairs_by_text,
    sketch,
)
from app.learning.curation.pruning import of_served_version
from app.learning.curation.suggestions import Suggestion
from app.skills.mirroring.lookup import following_ids
from app.skills.search_index.models import Model, active_model
from app.skills.search_index.packing import binary_cursor, unpack_ids, unpack_vector
from app.skills.search_index.words import Ids

_BATCH = 500
# The embedder may be unreliable on non-ASCII text. If its trust for a description is below this,
# the skill is compared by its text alone, without its embedding.
_MIN_TRUST = 0.9


@dataclass
class _Library:
    """Lists with one position for each served skill."""

    keys: list[tuple[int, int]] = field(default_factory=list)
    names: list[str] = field(default_factory=list)
    kinds: list[str] = field(default_factory=list)
    sketches: list[Ids] = field(default_factory=list)
    vectors: list[Vectors] = field(default_factory=list)
    counts: PhraseCounts = field(default_factory=PhraseCounts)


def suggest_merges(registry: Registry, namespace_id: int) -> list[Suggestion]:
    """Suggests merges, starting with the pairs that share the most text.

    Of each pair, the skill with the better record stays, or the older skill in a tie. A mirrored
    skill always stays, since its source's changes would otherwise not be served.
    """
    model = active_model(registry)
    library = _load(registry, namespace_id, model)
    if len(library.keys) < 2:
        return []
    unrelated = model.calibration.unrelated if model.calibration else 0.0
    vectors = np.stack(library.vectors)
    library.vectors.clear()
    pairs = {(one, other) for one, other in pairs_by_text(library.sketches).tolist()}
    pairs.update(pairs_by_meaning(vectors, unrelated + MIN_LIKENESS * (1 - unrelated)))

    with registry.db.read() as session:
        following = following_ids(session, namespace_id)
    mirrored = {at for at, (skill_id, _) in enumerate(library.keys) if skill_id in following}
    pairs = {pair for pair in pairs if not mirrored.issuperset(pair)}

    records = _records(registry, namespace_id)
    found = []
    for one, other, shared in _shared_text(registry, namespace_id, library, sorted(pairs)):
        likeness = (float(vectors[one] @ vectors[other]) - unrelated) / (1 - unrelated)
        # A workflow has steps and a rule has counts, so equal words do not make two kinds equal.
        if overlaps(shared, likeness) and library.kinds[one] == library.kinds[other]:
            stays, goes = sorted((one, other), key=lambda at: records.get(library.keys[at][0], ()))
            if goes in mirrored:
                stays, goes = goes, stays
            found.append((shared, _suggestion(library, stays, goes, shared, likeness)))
    return [suggestion for _, suggestion in sorted(found, key=lambda item: -item[0])]


def _load(registry: Registry, namespace_id: int, model: Model) -> _Library:
    library, calibration = _Library(), model.calibration
    nothing = np.zeros(calibration.dimensions if calibration else 1, np.float32)
    values = {"namespace": namespace_id, "model": model.id, "batch": _BATCH, "after": 0}
    while True:
        with registry.db.driver() as connection:
            rows = (
                binary_cursor(connection)
                .execute(queries.SERVED_BATCH, values, prepare=False)
                .fetchall()
            )
        if not rows:
            return library
        for skill_id, number, name, description, kind, packed, embedding in rows:
            phrases = unpack_ids(packed)
            foreign = 1 - len(description.encode("ascii", "ignore")) / max(len(description), 1)
            readable = embedding and calibration and calibration.trust(foreign) >= _MIN_TRUST
            library.keys.append((skill_id, number))
            library.names.append(name)
            library.kinds.append(kind)
            library.sketches.append(sketch(phrases))
            library.vectors.append(unpack_vector(embedding) if readable else nothing)
            library.counts.add(phrases)
        values["after"] = rows[-1][0]


def _shared_text(
    registry: Registry, namespace_id: int, library: _Library, pairs: Sequence[tuple[int, int]]
) -> Iterator[tuple[int, int, float]]:
    for start in range(0, len(pairs), _BATCH):
        batch = pairs[start : start + _BATCH]
        wanted = {library.keys[at] for pair in batch for at in pair}
        with registry.db.read() as session:
            rows = session.execute(
                select(SearchDocument.skill_id, SearchDocument.number, SearchDocument.phrases)
                .where(SearchDocument.namespace_id == namespace_id)
                .where(SearchDocument.skill_id.in_([skill_id for skill_id, _ in wanted]))
                .where(tuple_(SearchDocument.skill_id, SearchDocument.number).in_(wanted))
            )
            phrases = {(skill_id, number): unpack_ids(packed) for skill_id, number, packed in rows}
        for one, other in batch:
            ours, theirs = phrases.get(library.keys[one]), phrases.get(library.keys[other])
            if ours is not None and theirs is not None:  # One may have been purged meanwhile.
                yield one, other, library.counts.shared_text(ours, theirs)


def _records(registry: Registry, namespace_id: int) -> dict[int, tuple[float, int, int]]:
    """A sort key for each skill: highest boost first, then most reports, then oldest."""
    boost = select(Standing.from_trials + Standing.from_reports).where(of_served_version(Standing))
    reports = select(func.sum(ReportTally.reports)).where(of_served_version(ReportTally))
    with registry.db.read() as session:
        rows = session.execute(
            select(Skill.id, boost.scalar_subquery(), reports.scalar_subquery()).where(
                Skill.namespace_id == namespace_id
            )
        )
        return {id_: (-(boosted or 0), -(reported or 0), id_) for id_, boosted, reported in rows}


def _suggestion(
    library: _Library, stays: int, goes: int, shared: float, likeness: float
) -> Suggestion:
    versions = sorted((library.keys[stays], library.keys[goes]))
    likeness = min(max(likeness, 0), 1)
    return Suggestion(
        skill_id=library.keys[goes][0],
        into_id=library.keys[stays][0],
        cause="overlap",
        reason=f"It shares {shared:.0%} of its distinctive text with {library.names[stays]}, and "
        f"their names and descriptions are {likeness:.0%} alike.",
        evidence={"shared_text": round(shared, 3), "likeness": round(likeness, 3)},
        basis="overlap " + " ".join(f"{skill_id}@{number}" for skill_id, number in versions),
    )
