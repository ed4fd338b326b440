"""Adding and removing the tasks that episodes and experiences name."""

import hashlib
import unicodedata

from sqlalchemy import delete
from sqlalchemy.orm import Session

from app.infra.db.database import driver_connection
from app.infra.db.tables import Task
from app.skills.utility_scores import refresh_scores_later
from app.tasks.corpus import queries
from app.text import clean_text

# The published utility formula was evaluated on texts cut to this length.
MAX_CHARACTERS = 500


def cut(text: str) -> str:
    """A task or a description as it is scored: with normalised characters, and cut to length."""
    text = clean_text(text).replace("\ufeff", "").replace("\xa0", " ").replace("\r\n", "\n")
    return unicodedata.normalize("NFC", text).strip()[:MAX_CHARACTERS].rstrip()


def task_key(cut_text: str) -> bytes:
    return hashlib.blake2b(cut_text.encode(), digest_size=16).digest()


def remember_task(session: Session, namespace_id: int, text: str) -> bytes | None:
    """Add an already redacted task to the corpus. Returns its key, or None if it is blank."""
    if not (text := cut(text)):
        return None
    key = task_key(text)
    if driver_connection(session).execute(queries.INSERT_TASK, [namespace_id, key, text]).rowcount:
        refresh_scores_later(session, namespace_id)
    return key


def forget_task(session: Session, namespace_id: int, key: bytes) -> None:
    """Remove a task to which nothing refers any more, unless it was also posted."""
    unposted = delete(Task).filter_by(namespace_id=namespace_id, key=key, posted=False)
    if session.scalar(unposted.returning(Task.id)) is not None:
        refresh_scores_later(session, namespace_id)
