"""Whether a skill has matured, so that rounds stop refining it."""

from sqlalchemy.orm import Session

from app.infra.db.tables import Version
from app.tasks.links.maturity import SETTLED_CHANGE, read_maturity


def has_matured(session: Session, version: Version) -> bool:
    """Whether this version was a refinement that left the maturity score where it was."""
    if not (base := (version.origin or {}).get("base_version")):
        return False
    now = read_maturity(session, version.key).score
    before = read_maturity(session, version.key._replace(number=base)).score
    return now is not None and before is not None and abs(now - before) < SETTLED_CHANGE
