"""Finding the served vectors nearest to a given one."""

from typing import Any

from app.skills.search_index.nearest_queries import INDEX_SETTINGS, SCAN_PER_LOOK_UP
from app.skills.search_index.packing import Cursor, cursor_for


def fetch_by_index(cursor: Cursor, statement: str, values: dict[str, Any]) -> list[tuple[Any, ...]]:
    """Run a statement that holds `nearest_statement`, under the settings that it needs."""
    # A pipeline is one round trip and, on an autocommit connection, one transaction.
    with cursor.connection.pipeline():
        cursor_for(cursor.connection, INDEX_SETTINGS).execute(INDEX_SETTINGS, prepare=True)
        cursor.execute(statement, values, prepare=True)
    return cursor.fetchall()


def is_scan_cheaper(in_scope: int, in_registry: int) -> bool:
    """HNSW filters what it finds, so its cost grows as the scope's share of the index shrinks."""
    return in_scope * in_scope <= SCAN_PER_LOOK_UP * in_registry
