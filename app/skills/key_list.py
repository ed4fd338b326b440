"""Selecting a list of versions by their keys."""

from collections.abc import Collection

from sqlalchemy import ARRAY, BigInteger, bindparam, func, select, tuple_

from app.infra.db.tables import Version, VersionKey

KEY = (Version.namespace_id, Version.skill_id, Version.number)

# The keys travel as three arrays, so a list of any length gives the same statement, and Postgres
# can keep its plan. Planning a long `IN` list takes longer than running it.
_LISTED = (
    func.unnest(*(bindparam(f"{part}s", type_=ARRAY(BigInteger)) for part in VersionKey._fields))
    .table_valued(*VersionKey._fields)
    .render_derived()
)
IS_LISTED = tuple_(*KEY).in_(select(_LISTED))


def listed(keys: Collection[VersionKey]) -> dict[str, list[int]]:
    """The parameters of a statement that has `IS_LISTED`."""
    return {f"{part}s": [getattr(key, part) for key in keys] for part in VersionKey._fields}
