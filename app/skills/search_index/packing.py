"""Arrays in Postgres's binary formats. As text, they would cost more than the search itself."""

import struct
from collections.abc import Collection
from typing import Any

import numpy as np
import psycopg
from numpy.typing import ArrayLike
from psycopg.adapt import Dumper
from psycopg.pq import Format
from sqlalchemy.orm import Session

from app.infra.db.database import DriverConnection, driver_connection
from app.infra.providers.embedders import Vectors
from app.skills.search_index.words import TERM_SPACE, Ids, Weights

Cursor = psycopg.Cursor[tuple[Any, ...]]

# Each element type's id in Postgres, and its layout in an array: a size, and then the value.
_ELEMENTS = {
    name: (oid, np.dtype([("size", ">i4"), ("value", value)]))
    for name, oid, value in (("int4", 23, ">i4"), ("int8", 20, ">i8"), ("float4", 700, ">f4"))
}


class Packed(bytes):
    """A value in binary form. The statement names its type with a cast."""


class _PackedDumper(Dumper):
    format = Format.BINARY

    def dump(self, obj: Packed) -> bytes:
        return obj


def binary_cursor(source: Session | DriverConnection) -> Cursor:
    connection = driver_connection(source) if isinstance(source, Session) else source
    if not getattr(connection, "packs", False):
        connection.adapters.register_dumper(Packed, _PackedDumper)
        connection.packs = True  # type: ignore[attr-defined]
    return connection.cursor(binary=True)


def cursor_for(connection: DriverConnection, statement: str) -> Cursor:
    """One cached cursor for each statement, since a cursor reuses its adapters on a repeat."""
    cursors: dict[str, Cursor] = vars(connection).setdefault("cursors", {})
    if statement not in cursors:
        cursors[statement] = binary_cursor(connection)
    return cursors[statement]


def pack_array(values: ArrayLike, element: str = "int4") -> Packed:
    oid, layout = _ELEMENTS[element]
    given = np.asarray(values)
    items = np.empty(len(given), layout)
    items["size"], items["value"] = layout.itemsize - 4, given
    return Packed(struct.pack(">5i", 1, 0, oid, len(items), 1) + items.tobytes())


def pack_keys(keys: Collection[tuple[int, int, int]]) -> list[Packed]:
    """Versions' keys as three arrays: of namespace ids, of skill ids and of numbers."""
    columns = np.array(list(keys), np.int64).reshape(-1, 3).T
    return list(map(pack_array, columns, ("int4", "int8", "int4")))


def pack_vector(vector: Vectors) -> Packed:
    return Packed(struct.pack(">HH", len(vector), 0) + vector.astype(">f2").tobytes())


def unpack_vector(halfvec: bytes) -> Vectors:
    return np.frombuffer(halfvec, ">f2", offset=4).astype(np.float32)


def unpack_vectors(halfvecs: Collection[bytes], dimensions: int) -> Vectors:
    # A vector's header takes the room of two values.
    rows = np.frombuffer(b"".join(halfvecs), ">f2").reshape(-1, dimensions + 2)
    return rows[:, 2:].astype(np.float32)


def pack_terms(terms: Ids, weights: Weights) -> Packed:
    """`terms` must ascend, and no weight may be zero."""
    header = struct.pack(">3i", TERM_SPACE, len(terms), 0)
    return Packed(header + terms.astype(">i4").tobytes() + weights.astype(">f4").tobytes())


def split_terms(sparsevec: bytes) -> tuple[bytes, bytes]:
    """The packed ids and the packed weights."""
    middle = 6 + len(sparsevec) // 2
    return sparsevec[12:middle], sparsevec[middle:]


def unpack_terms(sparsevec: bytes) -> tuple[Ids, Weights]:
    terms, weights = split_terms(sparsevec)
    return unpack_ids(terms), unpack_weights(weights)


def pack_ids(ids: Ids) -> bytes:
    return ids.astype(">i4").tobytes()


def unpack_ids(packed: bytes) -> Ids:
    return np.frombuffer(packed, ">i4").astype(np.int32)


def unpack_weights(packed: bytes) -> Weights:
    return np.frombuffer(packed, ">f4").astype(np.float32)
