"""The statements that run on every request or every write, and so skip SQLAlchemy."""

_CALLER_COLUMNS = """
    t.id, p.id, p.name, t.role, t.namespace_ids, t.revoked_at IS NOT NULL, t.expires_at <= now(),
    t.machine IS NOT NULL
"""
CALLER_BY_TOKEN = f"""
    SELECT {_CALLER_COLUMNS}
    FROM tokens t JOIN principals p ON p.id = t.principal_id
    WHERE t.secret_hash = %s
"""
CALLER_BY_CONSOLE_SESSION = f"""
    SELECT {_CALLER_COLUMNS}
    FROM console_sessions s JOIN tokens t ON t.id = s.token_id
    JOIN principals p ON p.id = t.principal_id
    WHERE s.secret_hash = %s AND s.expires_at > now()
"""
CLAIM_IDEMPOTENCY_KEY = """
    INSERT INTO idempotency_keys (principal_id, key, fingerprint) VALUES (%s, %s, %s)
    ON CONFLICT DO NOTHING
"""
STORE_REPLY = "UPDATE idempotency_keys SET reply = %s WHERE principal_id = %s AND key = %s"
