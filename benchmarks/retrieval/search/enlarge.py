"""Ten times the library, from varied copies. Only the index is real: the copies have no files.

A copy loses a fifth of its terms and phrases at random, gains terms that no other skill has, and
has its weights and its vector disturbed. Embedding real variants would take half an hour.
"""

import sys
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import psycopg

from app.infra.db.database import DriverConnection
from app.infra.providers.embedders.base import normalise
from app.skills.search_index import packing, postings
from app.skills.search_index.models import Model
from app.skills.search_index.queries import ACTIVE_MODEL, create_index_statement, index_name
from app.skills.search_index.words import TERM_SPACE

COPIES = 10
_KEPT = 0.8
_NEW_TERMS = 5
# Leaves a copy at a cosine of about 0.9 from its original.
_NOISE = 0.5
_BATCH = 2000

_ORIGINALS = """
    SELECT e.name, description, shelf, terms, name_terms, description_terms, phrases, embedding
    FROM search_entries e JOIN namespaces n ON n.id = e.namespace_id
    JOIN search_documents USING (namespace_id, skill_id, number)
    JOIN search_vectors USING (namespace_id, skill_id, number, shelf)
    WHERE n.name = 'default' AND kind = 'text' AND granularity IS NULL
"""
_FILL = """
    INSERT INTO skills (namespace_id, id, name, source_name_hash, newest_version, served_version)
    SELECT {namespace}, id, name, '', 1, 1 FROM copies;
    INSERT INTO versions (namespace_id, skill_id, number, author_id, digest, description, kind,
                          unasked, warnings, findings, "similar", holds, tests_state, status)
    SELECT {namespace}, id, 1, (SELECT min(id) FROM principals), '', description, 'text',
           '[]', '[]', '[]', '[]', '[]', 'none', 'approved' FROM copies;
    INSERT INTO search_documents
        (namespace_id, skill_id, number, terms, name_terms, description_terms, phrases, passage,
         exclusion)
    SELECT {namespace}, id, 1, terms, name_terms, description_terms, phrases, description, ''
    FROM copies;
    INSERT INTO search_vectors (namespace_id, skill_id, number, model_id, shelf, embedding)
    SELECT {namespace}, id, 1, {model}, shelf, embedding FROM copies;
    INSERT INTO search_entries (namespace_id, skill_id, number, shelf, name, description, kind)
    SELECT {namespace}, id, 1, shelf, name, description, 'text' FROM copies;
    TRUNCATE copies;
"""
_STAGING = """
    CREATE TEMPORARY TABLE copies (
        id int8, name text, description text, shelf int4, terms sparsevec, name_terms bytea,
        description_terms bytea, phrases bytea, embedding halfvec) ON COMMIT DROP
"""


def enlarge(source_url: str, target_url: str) -> None:
    """Does nothing if the target already has skills."""
    with psycopg.connect(source_url) as source, psycopg.connect(target_url) as target:
        if target.execute("SELECT FROM search_entries LIMIT 1").fetchone() is not None:
            return
        print("Building the large library. This takes several minutes.", file=sys.stderr)
        _fill(target, source.cursor(binary=True).execute(_ORIGINALS).fetchall())
        target.commit()
        target.autocommit = True
        target.execute("VACUUM ANALYZE")


def _fill(target: DriverConnection, originals: Sequence[tuple[Any, ...]]) -> None:
    ((namespace,),) = target.execute("SELECT id FROM namespaces WHERE name = 'default'")
    model = Model.from_row(*next(target.execute(ACTIVE_MODEL)))
    assert model.calibration is not None
    # Both indexes are far quicker to build at the end.
    target.execute(f"DROP INDEX {index_name(model.id)}")
    target.execute("ALTER TABLE search_postings DROP CONSTRAINT search_postings_pkey")
    target.execute(_STAGING)
    skills = 0
    for batch in _batches(originals):
        with target.cursor().copy("COPY copies FROM STDIN (FORMAT BINARY)") as copy:
            # Packed values are already in the form that their columns read.
            copy.set_types(["int8", "text", "text", "int4", *["bytea"] * 5])
            for row in batch:
                copy.write_row(row)
        target.execute(_FILL.format(namespace=namespace, model=model.id))
        skills += len(batch)
        listings = [
            postings.Listing(id, 1, shelf, name, None, *packing.unpack_terms(terms))
            for id, name, _, shelf, terms, *_ in batch
        ]
        postings.add(packing.binary_cursor(target), namespace, listings, skills)
    target.execute(
        "INSERT INTO search_shelves (namespace_id, shelf, kind, skills)"
        " SELECT namespace_id, shelf, 'text', count(*) FROM search_entries GROUP BY 1, 2"
    )
    target.execute(
        "ALTER TABLE search_postings"
        " ADD PRIMARY KEY (namespace_id, shelf, term, weight, skill_id, number)"
    )
    target.execute(create_index_statement(model.id, model.calibration.dimensions))


def _batches(originals: Sequence[tuple[Any, ...]]) -> Iterator[list[tuple[Any, ...]]]:
    random = np.random.default_rng(0)
    for copy in range(COPIES):
        for start in range(0, len(originals), _BATCH):
            yield [
                (copy * len(originals) + at + 1, *(_vary(row, copy, random) if copy else row))
                for at, row in enumerate(originals[start : start + _BATCH], start)
            ]


def _vary(row: tuple[Any, ...], copy: int, random: np.random.Generator) -> tuple[Any, ...]:
    name, description, shelf, packed_terms, name_terms, description_terms, phrases, embedding = row
    terms, weights = packing.unpack_terms(packed_terms)
    kept = random.random(len(terms)) < _KEPT
    added = random.integers(1, TERM_SPACE, _NEW_TERMS, dtype=np.int32)
    terms, first = np.unique(np.concatenate([terms[kept], added]), return_index=True)
    weights = np.concatenate([weights[kept], np.full(_NEW_TERMS, 0.3)])[first]
    weights = (weights * random.uniform(0.85, 1.05, len(terms))).astype(np.float32)
    phrase_ids = packing.unpack_ids(phrases)
    vector = packing.unpack_vector(embedding)
    return (
        f"{name}-copy{copy}",
        description,
        shelf,
        packing.pack_terms(terms, weights),
        name_terms,
        description_terms,
        packing.pack_ids(phrase_ids[random.random(len(phrase_ids)) < _KEPT]),
        packing.pack_vector(
            normalise(vector + _NOISE * normalise(random.normal(size=len(vector))))
        ),
    )
