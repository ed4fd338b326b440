"""Sets of text as ascending arrays of hashes.

The hashes are stored. After a change to how they are made, run `reindex --rebuild`.
"""

import zlib
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from app.skills.search_index.words import Ids

NO_IDS: Ids = np.empty(0, np.int32)


def hash_text(text: str) -> int:
    return zlib.crc32(text.encode(errors="replace")) >> 1


def hash_texts(texts: Iterable[str]) -> Ids:
    """Case, spacing and a final full stop make no difference."""
    tidy = {" ".join(text.split()).rstrip(".!?").casefold() for text in set(texts)} - {""}
    return distinct(mix(np.fromiter(map(hash_text, tidy), np.int64)))


def mix(values: NDArray[np.integer], salt: int | NDArray[np.integer] = 0) -> Ids:
    """Spread values evenly over the positive 32-bit integers, differently for each salt."""
    mixed = (values.astype(np.uint64) << np.uint64(32)) + np.asarray(salt).astype(np.uint64)
    for _ in range(2):
        mixed = (mixed ^ (mixed >> np.uint64(31))) * np.uint64(0x9E3779B97F4A7C15)
    return np.asarray(mixed >> np.uint64(33), np.int32)


def distinct(*parts: Ids) -> Ids:
    # Several times faster than `np.unique`.
    ids = np.sort(np.concatenate(parts))
    return ids[np.concatenate([[True], ids[1:] != ids[:-1]])] if len(ids) else ids


def among(ids: Ids, ascending: Ids) -> NDArray[np.bool_]:
    if not len(ascending):
        return np.zeros(len(ids), bool)
    return np.asarray(ascending.take(ascending.searchsorted(ids), mode="clip") == ids)
