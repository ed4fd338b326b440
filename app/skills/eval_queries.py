"""The SQL of routing. It is raw because publishes run it, with sparse vectors in binary form."""

INSERT_PROMPT = """
    INSERT INTO eval_prompts (namespace_id, skill_id, number, position, text, is_negative,
                              is_indexed, also_fits, terms, own_match)
    VALUES (%s, %s, %s, %s, %s, %s, %s, to_jsonb(%s::text[]), %s::sparsevec, %s)
"""

INSERT_ROUTING = """
    INSERT INTO routings (namespace_id, skill_id, number, has_rivals, ranks, taken, searches)
    VALUES (%s, %s, %s, %s, '[]', '[]', 0)
"""

ANY_PROMPT = "SELECT true FROM eval_prompts WHERE namespace_id = %s LIMIT 1"

STORED_TERMS = """
    SELECT terms FROM search_documents WHERE (namespace_id, skill_id, number) = (%s, %s, %s)
"""

RIVALS = """
    SELECT p.skill_id, p.number, p.position, p.text
    FROM eval_prompts p,
         LATERAL (SELECT -(p.terms <#> %(terms)s::sparsevec) AS match OFFSET 0) m
    WHERE p.namespace_id = %(namespace_id)s AND p.skill_id <> %(skill_id)s AND NOT p.is_negative
      AND m.match > %(share)s * p.own_match AND NOT p.also_fits ? %(name)s
      AND p.number = (
          SELECT served_version FROM skills WHERE (namespace_id, id) = (p.namespace_id, p.skill_id))
    ORDER BY m.match / (p.own_match + 0.01) DESC LIMIT %(limit)s
"""
