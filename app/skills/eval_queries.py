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

SERVED_TERMS_OF_SAME_MEANING = """
    SELECT d.terms FROM skills s
    JOIN search_documents d
      ON (d.namespace_id, d.skill_id, d.number) = (s.namespace_id, s.id, s.served_version)
    WHERE (s.namespace_id, s.id, d.passage, d.exclusion) = (%s, %s, %s, %s)
"""

# Skills that arrive together are not served yet, so a prompt also counts if its version is held
# by nothing but routing.
RIVALS = """
    SELECT p.skill_id, p.number, p.position, p.text, owner.is_served
    FROM eval_prompts p,
         LATERAL (SELECT -(p.terms <#> %(terms)s::sparsevec) AS match OFFSET 0) m,
         LATERAL (
             SELECT v.status <> 'pending' AS is_served FROM versions v
             JOIN skills s ON (s.namespace_id, s.id) = (v.namespace_id, v.skill_id)
             WHERE (v.namespace_id, v.skill_id, v.number) = (p.namespace_id, p.skill_id, p.number)
               AND m.match > %(share)s * p.own_match
               AND (v.number = s.served_version OR v.status = 'pending' AND NOT
                    jsonb_path_exists(v.holds, '$[*] ? (@.code != "routing_pending")'))
             OFFSET 0) owner
    WHERE p.namespace_id = %(namespace_id)s AND p.skill_id <> %(skill_id)s AND NOT p.is_negative
      AND NOT p.also_fits ? %(name)s AND coalesce(p.terms <#> %(gained)s::sparsevec < 0, true)
    ORDER BY m.match / (p.own_match + 0.01) DESC LIMIT %(limit)s
"""
