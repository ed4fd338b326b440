"""Making admin tokens for the operator, who can reach the database but may have no token."""

import os
import tempfile
from pathlib import Path

from sqlalchemy import exists, func, select
from sqlalchemy.orm import Session

from app.access.caller import Caller
from app.access.credentials import ensure_principal, hash_secret, new_secret, store_token
from app.errors import SetupError
from app.infra.db.tables import Token
from app.infra.registry import Registry
from app.settings import Settings

FIRST_ADMIN = "admin"


def admin_token_path(settings: Settings) -> Path:
    return settings.data_dir.absolute() / "admin-token"


def ensure_first_admin(registry: Registry) -> None:
    """Stores the configured admin token. If there is none, and never was an admin, makes one."""
    configured = registry.settings.admin_token
    with registry.db.transaction() as session:
        session.execute(select(func.pg_advisory_xact_lock(func.hashtext("skillyard.first_admin"))))
        if configured:
            secret = configured.get_secret_value()
            # A revoked token keeps its row, so a restart does not make it valid again.
            if not session.scalar(select(exists().where(Token.secret_hash == hash_secret(secret)))):
                _store_admin_token(session, secret, FIRST_ADMIN)
        elif not session.scalar(select(exists().where(Token.role == "admin"))):
            secret = new_secret()
            # The file is written before the commit, since a stored token that nobody holds would
            # lock the operator out.
            _save_privately(admin_token_path(registry.settings), secret)
            _store_admin_token(session, secret, FIRST_ADMIN)


def mint_admin_token(registry: Registry, name: str) -> str:
    secret = new_secret()
    with registry.db.transaction() as session:
        _store_admin_token(session, secret, name)
    return secret


def act_as(registry: Registry, name: str) -> Caller:
    """A caller with no token, for content that the registry itself brings."""
    with registry.db.transaction() as session:
        return Caller(ensure_principal(session, name).id, name, "admin", None)


def _store_admin_token(session: Session, secret: str, name: str) -> None:
    store_token(session, secret, issuer_id=None, name=name, role="admin")


def _save_privately(path: Path, secret: str) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=path.parent, delete=False) as file:
            file.write(secret + "\n")
            file.flush()
            os.fsync(file.fileno())
        Path(file.name).replace(path)
    except OSError as error:
        raise SetupError(
            f"Cannot write the admin token to {path} ({error.strerror}). "
            "Set SKILLYARD_DATA_DIR to a writable folder, or set SKILLYARD_ADMIN_TOKEN."
        ) from None
