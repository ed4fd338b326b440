"""Step 8: turn picks into results, and the lists of several sub-tasks into one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

import numpy as np

from app.infra.db.tables import VersionKey
from app.retrieval.search.analysis import Query
from app.retrieval.search.candidates import Candidate
from app.retrieval.search.matching import Matches
from app.retrieval.search.scope import Scope
from app.retrieval.search.scoring import Scores
from app.retrieval.search.selection import Pick
from app.retrieval.search.views import Explanation, SearchResult
from app.skills.search_index.words import Weights, spell

_EXPLAINED = 10


@dataclass(frozen=True)
class Found:
    key: VersionKey
    result: SearchResult


@dataclass(frozen=True)
class Ranking:
    """All that is known about one query's candidates."""

    query: Query
    candidates: Sequence[Candidate]
    matches: Matches
    scores: Scores
    confidence: Weights


def describe(
    scope: Scope, ranking: Ranking, picks: Sequence[Pick], *, explain: bool
) -> list[Found]:
    namespaces = {partition.namespace_id: partition.namespace for partition in scope.partitions}
    total = ranking.scores.total
    words = spell(ranking.query.text) if explain else None
    found = []
    for pick in picks:
        skill = ranking.candidates[pick.row]
        copies = (ranking.candidates[row] for row in pick.copies)
        result = SearchResult(
            namespace=namespaces[skill.namespace_id],
            name=skill.name,
            version=skill.version,
            description=skill.description,
            kind=skill.kind,
            granularity=skill.granularity,
            score=round(float(total[pick.row]), 4),
            confidence=float(f"{ranking.confidence[pick.row]:.4f}"),
            utility=skill.utility,
            utility_verdict=skill.utility_verdict,
            evidence=skill.evidence,
            # pydantic would make a deep copy of each default list.
            subtasks=[],
            warnings=[],
            copies=[f"{namespaces[copy.namespace_id]}/{copy.name}" for copy in copies],
            explanation=_explain(ranking, pick, *words) if words else None,
        )
        found.append(Found(VersionKey(skill.namespace_id, skill.skill_id, skill.version), result))
    return found


def merge(whole: list[Found], parts: Sequence[list[Found]], limit: int) -> list[Found]:
    """Every sub-task's best skill, even past `limit`; then the others, each list in turn."""
    if not parts:
        return whole
    chosen: dict[VersionKey, Found] = {}
    for best in (found[0] for found in parts if found):
        chosen.setdefault(best.key, best)
    for rank in zip_longest(whole, *parts):
        for item in filter(None, rank):
            if len(chosen) < limit and not any(
                _are_copies(item, other) for other in chosen.values()
            ):
                chosen.setdefault(item.key, item)
    fitting = [{item.key for item in found} for found in parts]
    for item in chain(whole, *parts):
        item.result.subtasks = [at for at, keys in enumerate(fitting) if item.key in keys]
    return sorted(chosen.values(), key=lambda item: -item.result.score)


def _are_copies(one: Found, other: Found) -> bool:
    return any(
        f"{a.namespace}/{a.name}" in b.copies
        for a, b in ((one.result, other.result), (other.result, one.result))
    )


def _explain(
    ranking: Ranking, pick: Pick, terms: dict[int, str], phrases: dict[int, str]
) -> Explanation:
    query, scores, matches, row = ranking.query, ranking.scores, ranking.matches, pick.row
    parts = {name: float(values[row]) for name, values in scores.parts.items()}
    return Explanation(
        parts={name: round(value, 4) for name, value in parts.items() if value},
        terms={
            terms[int(query.terms[at])]: round(float(scores.by_term[row, at]), 4)
            for at in _largest(scores.by_term[row])
        },
        phrases=[phrases[int(query.phrases[at])] for at in _largest(scores.by_phrase[row])],
        cosine=round(float(matches.cosine[row]), 4) if matches.trust[row] else None,
    )


def _largest(values: Weights) -> list[int]:
    return [at for at in np.argsort(-values)[:_EXPLAINED].tolist() if values[at] > 0]
