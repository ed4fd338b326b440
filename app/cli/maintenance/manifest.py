"""A backup is a zip: one file for each table, in the text form of COPY, and this manifest.

Unlike pg_dump's output, it needs no program of the right version, and loads into an older Postgres.
"""

from datetime import datetime

from pydantic import BaseModel

FORMAT = 1
MANIFEST = "manifest.json"


class Table(BaseModel):
    name: str
    columns: list[str]
    rows: int

    @property
    def member(self) -> str:
        return f"tables/{self.name}.tsv"


class Manifest(BaseModel):
    format: int
    created_at: datetime
    # The migration that the database was at.
    revision: str
    tables: list[Table]
    sequences: dict[str, int]
    # The server creates these indexes as it runs, so no migration would bring them back.
    vector_indexes: list[str]

    def rows_of(self, name: str) -> int:
        return sum(table.rows for table in self.tables if table.name == name)
