"""The SQL that writes the index. It is raw because every publish runs it, on packed values."""

# The fingerprint is left out, because it is large and only start-up needs it.
ACTIVE_MODEL = """
    SELECT id, spec, calibration || '{"fingerprint": []}' AS calibration
    FROM embedding_models WHERE state = 'active'
"""
# Writers of the index hold this lock in shared mode, and a change of model holds it exclusively.
MODEL_LOCK = "hashtext('skillyard.embedding_model')"
LOCK_MODELS = f"SELECT pg_advisory_xact_lock({MODEL_LOCK})"
SHARE_MODEL_LOCK = f"SELECT pg_advisory_xact_lock_shared({MODEL_LOCK})"


# This also takes the model lock, so the model that the next statement sees is active at commit.
WRITE_DOCUMENT = f"""
    INSERT INTO search_documents
        (namespace_id, skill_id, number, terms, name_terms, description_terms, phrases, passage,
         exclusion)
    VALUES (%(namespace_id)s, %(skill_id)s, %(number)s, %(terms)s::sparsevec, %(name_terms)s,
            %(description_terms)s, %(phrases)s, %(passage)s, %(exclusion)s)
    RETURNING pg_advisory_xact_lock_shared({MODEL_LOCK})::text
"""
# Inserts nothing if the model was changed after the text was embedded.
WRITE_ACTIVE_VECTOR = """
    INSERT INTO search_vectors (namespace_id, skill_id, number, model_id, embedding)
    SELECT %s, %s, %s, id, %s::halfvec FROM embedding_models WHERE id = %s AND state = 'active'
"""


WRITE_MISSING_VECTOR = """
    INSERT INTO search_vectors (namespace_id, skill_id, number, model_id, shelf, embedding)
    SELECT namespace_id, skill_id, number, m.id, e.shelf, %s::halfvec
    FROM search_documents LEFT JOIN search_entries e USING (namespace_id, skill_id, number)
    JOIN embedding_models m ON m.id = %s AND m.state <> 'retired'
    WHERE (namespace_id, skill_id, number) = (%s, %s, %s)
    ON CONFLICT DO NOTHING
"""


ADD_TO_TERM_COUNTS = """
    INSERT INTO search_terms AS t (namespace_id, term, skills)
    SELECT %s, * FROM unnest(%s::int4[], %s::int4[])
    ON CONFLICT (namespace_id, term) DO UPDATE SET skills = t.skills + excluded.skills
    RETURNING term, skills
"""
DELETE_TERMS = "DELETE FROM search_terms WHERE namespace_id = %s AND term = ANY (%s::int4[])"
_POSTING_COLUMNS = "%s::int4[], %s::int4[], %s::float4[], %s::int8[], %s::int4[]"
INSERT_POSTINGS = f"""
    INSERT INTO search_postings (namespace_id, shelf, term, weight, skill_id, number)
    SELECT %s, * FROM unnest({_POSTING_COLUMNS})
"""
# Deleting by row address forces one index look-up for each posting, whatever the statistics say.
DELETE_POSTINGS = f"""
    DELETE FROM search_postings WHERE ctid = ANY (ARRAY(
        SELECT (SELECT ctid FROM search_postings p
                WHERE (p.namespace_id, p.shelf, p.term, p.weight, p.skill_id, p.number)
                    = (%s, gone.shelf, gone.term, gone.weight, gone.skill_id, gone.number))
        FROM unnest({_POSTING_COLUMNS}) gone (shelf, term, weight, skill_id, number)))
"""


# A prepared join that was planned while a table was small stays slow once the table is large. So
# these look their rows up one by one, through a subquery that the planner cannot flatten.
SERVED_NOW = """
    SELECT e.* FROM unnest(%(skills)s::int8[]) wanted (id), LATERAL (
        SELECT skill_id, number, name, title, kind, granularity, terms
        FROM search_entries JOIN search_documents USING (namespace_id, skill_id, number)
        WHERE namespace_id = %(namespace)s AND skill_id = wanted.id OFFSET 0) e
"""
TO_SERVE = """
    SELECT v.* FROM unnest(%(skills)s::int8[], %(numbers)s::int4[]) wanted (id, number), LATERAL (
        SELECT skill_id, number,
               (SELECT name FROM skills WHERE namespace_id = %(namespace)s AND id = wanted.id),
               title, kind, granularity, terms, description
        FROM versions JOIN search_documents USING (namespace_id, skill_id, number)
        WHERE (namespace_id, skill_id, number) = (%(namespace)s, wanted.id, wanted.number)
        OFFSET 0) v
"""
DELETE_ENTRY = "DELETE FROM search_entries WHERE namespace_id = %s AND skill_id = %s"
INSERT_ENTRY = """
    INSERT INTO search_entries
        (namespace_id, skill_id, number, shelf, name, title, description, kind, granularity)
    VALUES (%s, %s, %s, %s, %s, %s, %s, %s, %s)
"""
SET_VECTOR_PARTITION = """
    UPDATE search_vectors SET shelf = %s::int4
    WHERE namespace_id = %s AND skill_id = %s AND number = %s
"""
PARTITION_SIZES = "SELECT skills FROM search_shelves WHERE namespace_id = %s"
LOCK_TERM_COUNTS = "SELECT pg_advisory_xact_lock(hashtext('skillyard.search_terms'), %s::int4)"
ADD_TO_PARTITION_SIZE = """
    INSERT INTO search_shelves AS s (namespace_id, shelf, kind, granularity, skills)
    VALUES (%s, %s, %s, %s, %s)
    ON CONFLICT (namespace_id, shelf) DO UPDATE SET skills = s.skills + excluded.skills
"""


def index_name(model_id: int) -> str:
    return f"search_vectors_hnsw_{model_id:d}"


def create_index_statement(model_id: int, dimensions: int) -> str:
    return (
        f"CREATE INDEX IF NOT EXISTS {index_name(model_id)} ON search_vectors"
        f" USING hnsw ((embedding::halfvec({dimensions:d})) halfvec_ip_ops)"
        f" WHERE model_id = {model_id:d} AND shelf IS NOT NULL"
    )
