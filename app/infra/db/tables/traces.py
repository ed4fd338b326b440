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
    # Also the id of the trace's first episode, unless the agent chose another id for that episode.
    name: Mapped[str] = mapped_column(primary_key=True)
    trace_id: Mapped[bytes]
    owner_id: Mapped[PrincipalId]
    # A list of `traces.Span` as JSON, redacted. Null once its episodes are deleted.
    spans: Mapped[str | None]
    secret_fingerprints: Mapped[list[bytes] | None] = mapped_column(ARRAY(LargeBinary))
    # Whether making episodes is put off until the spans show that the agent's run has ended.
    is_waiting: Mapped[bool]
    # When the latest span arrived. Null once the trace has made an episode.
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
    # The id of one of the episode's spans. If later spans move that span to another episode, this
    # link is removed.
    anchor: Mapped[str]
    # A hash of the ids of the episode's spans, so that the episode is rewritten only when it gains
    # spans.
    digest: Mapped[bytes]
    # The values that the trace last wrote to the episode. A value that differs from these was set
    # by the agent itself, and is not overwritten.
    written: Mapped[dict[str, Any]]
