"""A lesson's log2 weight, as SQL: doubling the reporters adds 1, and 30 days subtract 1."""

from typing import Any

from sqlalchemy import ColumnElement, Float, SQLColumnExpression, case, cast, func

from app.infra.db.tables import Lesson, LessonVoice

HALF_LIFE_DAYS = 30
# A principal's first report of a lesson weighs 1. All of its repeats add at most this much.
_MAX_REPEAT_BONUS = 0.5
_CROWDING = 0.5


def half_lives(
    since: SQLColumnExpression[Any], until: SQLColumnExpression[Any]
) -> ColumnElement[float]:
    return cast(func.extract("epoch", until - since), Float) / (HALF_LIFE_DAYS * 86_400.0)


def voice_weight(at: SQLColumnExpression[Any]) -> ColumnElement[float]:
    repeats = 1 + _MAX_REPEAT_BONUS * (1 - 1 / cast(LessonVoice.reports, Float))
    return repeats * func.power(0.5, half_lives(LessonVoice.last_reported_at, at))


def _log2(value: SQLColumnExpression[Any]) -> ColumnElement[float]:
    return func.ln(cast(value, Float)) / func.ln(2.0)


WEIGHT_NOW = _log2(Lesson.weight) - half_lives(Lesson.last_reported_at, func.now())

# One principal could flood a skill with notes. So among the lessons that only one principal
# reports, each further lesson of that principal ranks lower, and the flood displaces only itself.
_SOLO = Lesson.reporters == 1
_PLACE = func.row_number().over(partition_by=[Lesson.author_id, _SOLO], order_by=WEIGHT_NOW.desc())
PROMINENCE = WEIGHT_NOW - case((_SOLO, _CROWDING * _log2(_PLACE)), else_=0.0)
