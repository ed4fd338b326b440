"""Raw SQL for finding merges, which reads a whole library's vectors through a binary cursor."""

SERVED_BATCH = """
    SELECT e.skill_id, e.number, e.name, e.description, e.kind, d.phrases, v.embedding
    FROM (SELECT * FROM search_entries WHERE namespace_id = %(namespace)s AND skill_id > %(after)s
          ORDER BY skill_id LIMIT %(batch)s) e
    JOIN search_documents d USING (namespace_id, skill_id, number)
    LEFT JOIN search_vectors v
        ON (v.namespace_id, v.skill_id, v.number, v.model_id)
            = (e.namespace_id, e.skill_id, e.number, %(model)s)
    ORDER BY e.skill_id
"""
