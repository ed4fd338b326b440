"""The statements that run on every request or every write, and so skip SQLAlchemy."""

# The last three are null unless the token is a person's own.
_CALLER = """
    SELECT t.id, p.id, p.name, t.role, t.namespace_ids, t.revoked_at IS NOT NULL,
        t.expires_at <= now(), t.machine IS NOT NULL, h.issuer, h.groups,
        CASE WHEN h.issuer IS NOT NULL
            THEN ARRAY(SELECT name FROM namespaces WHERE id = ANY(t.namespace_ids)) END
    FROM tokens t JOIN principals p ON p.id = t.principal_id
    LEFT JOIN people h ON h.principal_id = t.principal_id
"""
CALLER_BY_TOKEN = f"{_CALLER} WHERE t.secret_hash = %s"
CALLER_BY_CONSOLE_SESSION = f"""
    {_CALLER} JOIN console_sessions s ON s.token_id = t.id
    WHERE s.secret_hash = %s AND s.expires_at > now()
"""
CLAIM_IDEMPOTENCY_KEY = """
    INSERT INTO idempotency_keys (principal_id, key, fingerprint) VALUES (%s, %s, %s)
    ON CONFLICT DO NOTHING
"""
STORE_REPLY = "UPDATE idempotency_keys SET reply = %s WHERE principal_id = %s AND key = %s"
