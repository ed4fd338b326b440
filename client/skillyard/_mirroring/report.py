"""What a mirror did, or would do."""

from dataclasses import asdict, dataclass, field
from typing import Any

from skillyard._importing.report import Report
from skillyard._mirroring.patches import Patch
from skillyard._sources.items import Refusal


@dataclass
class Change:
    action: str
    name: str
    path: str
    was: str | None = None
    """The name before a rename."""
    version: int | None = None
    status: str | None = None
    """The version's status, or `retired` or `proposed` for a deleted skill. None in a dry run."""


@dataclass(frozen=True)
class Revision:
    """A change in the registry that the source lacks."""

    name: str
    version: int
    status: str
    patch: Patch


@dataclass
class MirrorReport:
    repository: str
    commit: str | None
    dry_run: bool
    sent: Report = field(default_factory=Report)
    total: int = 0
    unchanged: int = 0
    pending: int = 0
    """Unchanged skills whose versions still wait."""
    changes: list[Change] = field(default_factory=list)
    refusals: list[Refusal] = field(default_factory=list)
    blocked: list[Refusal] = field(default_factory=list)
    """The blocking findings of a dry run."""
    revisions: list[Revision] = field(default_factory=list)
    not_served: list[dict[str, str]] = field(default_factory=list)
    left_alone: dict[str, str | None] = field(default_factory=dict)
    """Served skills that were sent from elsewhere, each with the repository that it follows."""
    warnings: list[str] = field(default_factory=list)
    seconds: float = 0.0

    @property
    def patch(self) -> bytes:
        return b"".join(revision.patch.text for revision in self.revisions)

    def summary(self) -> dict[str, Any]:
        sent = self.sent.summary()
        kept = ("created", "statuses", "repairs", "flagged", "approved_with_wider_permissions")
        return {
            "repository": self.repository,
            "commit": self.commit,
            "dry_run": self.dry_run,
            "total": self.total,
            "unchanged": self.unchanged,
            "still_pending": self.pending,
            "refused": len(self.refusals),
            "seconds": round(self.seconds, 2),
            **{key: sent[key] for key in kept},
            "changes": [asdict(change) for change in self.changes],
            "newer_revisions": [
                {
                    "name": one.name,
                    "version": one.version,
                    "status": one.status,
                    "has_conflicts": one.patch.has_conflicts,
                    "patch": one.patch.text.decode(errors="replace"),
                }
                for one in self.revisions
            ],
            "not_served": self.not_served + sent["not_served"],
            "left_alone": self.left_alone,
            "blocked": [asdict(finding) for finding in self.blocked],
            "warnings": self.warnings,
            "refusals": [asdict(refusal) for refusal in self.refusals],
        }
