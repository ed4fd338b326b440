"""Maturity, from FluxMem: a version is mature when it works, is short, and has stopped changing."""

import math
from collections import Counter
from statistics import fmean

from pydantic import Field
from sqlalchemy import Float, func, select, text
from sqlalchemy.orm import Session, aliased

from app.infra.db.tables import ReportTally, SearchDocument, Version, VersionKey
from app.prompts import estimate_tokens
from app.skill_format import SKILL_MD
from app.skills.storage import load_files
from app.tasks.links import queries
from app.wire import Reply

# Refinement has converged when a new version changes the score by less than this.
SETTLED_CHANGE = 0.01


class Maturity(Reply):
    version: int
    score: float | None = Field(description="Null until a success or a failure is reported.")
    success_rate: float | None = Field(description="The mean of each principal's own rate.")
    tokens: int = Field(description="Of its SKILL.md, estimated.")
    previous_version: int | None = Field(description="The last one before it that was approved.")
    similarity: float = Field(description="The cosine to that version, or 1 if there is none.")


def maturity(success_rate: float, tokens: int, similarity: float) -> float:
    return success_rate / max(math.log(max(tokens, 1)), 1) * similarity


def read_maturity(session: Session, key: VersionKey) -> Maturity:
    files = load_files(session, key, only=SKILL_MD)
    tokens = sum(estimate_tokens(file.content.decode(errors="replace")) for file in files)
    rate = _success_rate(session, key)
    previous = session.scalar(
        select(func.max(Version.number))
        .filter_by(namespace_id=key.namespace_id, skill_id=key.skill_id)
        .where(Version.number < key.number, Version.status.in_(["approved", "yanked"]))
    )
    similarity = 1.0 if previous is None else _cosine(session, key, previous)
    return Maturity(
        version=key.number,
        score=None if rate is None else round(maturity(rate, tokens, similarity), 4),
        success_rate=None if rate is None else round(rate, 4),
        tokens=tokens,
        previous_version=previous,
        similarity=round(similarity, 4),
    )


def _success_rate(session: Session, key: VersionKey) -> float | None:
    stated = (
        select(
            ReportTally.principal_id,
            func.sum(ReportTally.successes),
            func.sum(ReportTally.failures),
        )
        .filter_by(**key._asdict())
        .group_by(ReportTally.principal_id)
    )
    won: Counter[int] = Counter()
    ended: Counter[int] = Counter()
    for outcomes in (stated, text(queries.OUTCOMES_OF_EPISODES).bindparams(**key._asdict())):
        for principal_id, successes, failures in session.execute(outcomes):
            won[principal_id] += successes
            ended[principal_id] += successes + failures
    rates = [won[principal_id] / count for principal_id, count in ended.items() if count]
    return fmean(rates) if rates else None


def _cosine(session: Session, key: VersionKey, other: int) -> float:
    """The cosine of two versions' term weights. An embedding would cover only the text's start."""
    before = aliased(SearchDocument)
    earlier = select(before.terms).filter_by(**key._replace(number=other)._asdict())
    distance = SearchDocument.terms.op("<=>", return_type=Float)(earlier.scalar_subquery())
    found = session.scalar(select(distance).select_from(SearchDocument).filter_by(**key._asdict()))
    return 0.0 if found is None or math.isnan(found) else 1 - found
