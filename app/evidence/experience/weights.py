"""How much a lesson weighs, as SQL. In bits: twice the reporters is one more, a month one less."""

from typing import Any

from sqlalchemy import ColumnElement, Float, SQLColumnExpression, case, cast, func

from app.infra.db.tables import Lesson, LessonVoice

HALF_LIFE_DAYS = 30
# Saying it again makes one principal's voice at most half as strong again.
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

# Each further lesson that only one principal reports counts for less, so that a flood of notes
# pushes out its own kind and not other agents' lessons.
_SOLO = Lesson.reporters == 1
_PLACE = func.row_number().over(partition_by=[Lesson.author_id, _SOLO], order_by=WEIGHT_NOW.desc())
PROMINENCE = WEIGHT_NOW - case((_SOLO, _CROWDING * _log2(_PLACE)), else_=0.0)
