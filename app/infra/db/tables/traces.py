from datetime import datetime
from typing import Any

from sqlalchemy import BigInteger, ForeignKey, ForeignKeyConstraint, Index, LargeBinary, text
from sqlalchemy.dialects.postgresql import ARRAY
from sqlalchemy.orm import Mapped, mapped_column

from app.infra.db.tables.base import Base, NamespaceKey, PrincipalId
from app.infra.db.tables.episodes import of_episode


class Trace(Base):
    """What one principal has sent of an OpenTelemetry trace."""

    __tablename__ = "traces"
    __table_args__ = (
        Index(None, "namespace_id", "trace_id"),
        Index(None, "unused_since", postgresql_where=text("unused_since IS NOT NULL")),
    )

    namespace_id: Mapped[NamespaceKey] = mapped_column(ForeignKey("namespaces.id"))
    # The id of its first episode, unless that has one of the agent's choice.
    name: Mapped[str] = mapped_column(primary_key=True)
    trace_id: Mapped[bytes]
    owner_id: Mapped[PrincipalId]
    # A list of `traces.Span` as JSON, redacted. Null once its episodes are deleted.
    spans: Mapped[str | None]
    secret_fingerprints: Mapped[list[bytes] | None] = mapped_column(ARRAY(LargeBinary))
    # Whether it is waiting for the end of its run.
    is_waiting: Mapped[bool]
    # When its last span came, for as long as it has made no episode.
    unused_since: Mapped[datetime | None]


class TracedEpisode(Base):
    """A trace may hold several episodes, and an episode may have several traces."""

    __tablename__ = "traced_episodes"
    __table_args__ = (
        of_episode(),
        ForeignKeyConstraint(["namespace_id", "trace"], ["traces.namespace_id", "traces.name"]),
        Index(None, "namespace_id", "trace"),
    )

    namespace_id: Mapped[NamespaceKey]
    episode_id: Mapped[int] = mapped_column(BigInteger, primary_key=True)
    trace: Mapped[str] = mapped_column(primary_key=True)
    made_episode: Mapped[bool]
    # The id of one span of the run, which shows whether later spans have moved it elsewhere.
    anchor: Mapped[str]
    # A hash of the ids of its spans, so that only episodes with new ones are written again.
    digest: Mapped[bytes]
    # What the trace last gave the episode. Any other value came from the agent itself, and stays.
    written: Mapped[dict[str, Any]]
