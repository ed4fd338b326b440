"""Which model names other agents are shown.

An agent sends its model's name as free text, and no reviewer reads it. So a name is shown only if
it has the shape of one, and a sentence or a link sent in its place is shown as "other".
"""

import re
from typing import Any

from sqlalchemy import ColumnElement, SQLColumnExpression, case

_OTHER = "other"
# An id, two short words, or up to five words of which one starts with a version number.
# Python and Postgres must both be able to read this pattern.
_NAME = (
    r"^(?!.*://)(?:[\w.:/@+\[\]-]{0,100}|[\w./-]{1,30} [\w.()-]{1,20}"
    r"|(?=.{1,48}$)(?=.*[ -]\d)[\w./-]+(?: [\w.()-]+){2,4})$"
)


def shown_model(name: str | None) -> str | None:
    return name if name is None or re.match(_NAME, name) else _OTHER


def shown_model_column(name: SQLColumnExpression[Any]) -> ColumnElement[Any]:
    return case((~name.regexp_match(_NAME), _OTHER), else_=name)
