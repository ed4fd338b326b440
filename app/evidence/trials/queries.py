"""The statement that runs for each skill that is read, and in each search where trials are on."""

# Finds the trials of these versions that have raised an alert. The last two columns say whether to
# warn agents, and whether this principal was harmed. A reviewer's later decision on the version
# ends the warning. The caller keeps the last row for each version, so harm to this principal is
# sorted last.
HARM_FOUND = """
    SELECT n.name, s.name, t.number, t.baseline,
           dismissed_at IS NULL AND v.decided_at < alerted_at
               AND (verdict = 'hurts' OR harmed_ids <> '{}'),
           %(principal)s::int4 = ANY (harmed_ids)
    FROM unnest(%(namespaces)s::text[], %(names)s::text[], %(numbers)s::int4[])
             wanted (namespace, name, number)
    JOIN namespaces n ON n.name = wanted.namespace AND n.trials
    JOIN skills s ON (s.namespace_id, s.name) = (n.id, wanted.name)
    JOIN trials t ON (t.namespace_id, t.skill_id, t.number) = (n.id, s.id, wanted.number)
    JOIN versions v ON (v.namespace_id, v.skill_id, v.number) = (n.id, s.id, t.number)
    WHERE alerted_at IS NOT NULL AND (t.baseline = 0 OR t.number = s.candidate_version)
    ORDER BY %(principal)s::int4 = ANY (harmed_ids)
"""
