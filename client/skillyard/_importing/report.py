"""What an import did."""

from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import Any

from skillyard._importing.journal import Outcome
from skillyard._refs import ref_of
from skillyard._sources.items import Refusal


@dataclass
class Report:
    total: int = 0
    created: int = 0
    unchanged: int = 0
    resumed: int = 0
    """Items that an earlier, interrupted import had sent."""
    superseded: int = 0
    """Items that were not sent, since the registry has a later item of the same name."""
    episodes: int = 0
    """How many of the `total` are episodes."""
    episodes_created: int = 0
    episodes_known: int = 0
    """Episodes whose ids the registry already had, apart from those in `episodes_updated`."""
    episodes_updated: int = 0
    """Episodes of coding sessions whose logs had grown."""
    seconds: float = 0.0
    outcomes: list[Outcome] = field(default_factory=list)
    refusals: dict[int, Refusal] = field(default_factory=dict)
    """The key is the item's position in the input, so that refusals are listed in that order."""
    warnings: list[str] = field(default_factory=list)

    @property
    def done(self) -> int:
        recorded = self.episodes_created + self.episodes_known + self.episodes_updated
        return len(self.outcomes) + self.superseded + recorded + len(self.refusals)

    def add_episodes(self, number: int) -> None:
        self.total += number
        self.episodes += number

    def refuse(self, refusal: Refusal) -> None:
        """Lists it after all the refusals so far."""
        self.refusals[max(self.refusals, default=0) + 1] = refusal

    def summary(self) -> dict[str, Any]:
        versions = {str(ref_of(outcome)): outcome for outcome in self.outcomes}
        repairs = Counter(code for outcome in self.outcomes for code in outcome.repairs)
        sent = self.created + self.unchanged
        return {
            "total": self.total,
            "created": self.created + self.episodes_created,
            "unchanged": self.unchanged + self.superseded + self.episodes_known,
            "updated": self.episodes_updated,
            "resumed": self.resumed,
            "refused": len(self.refusals),
            "seconds": round(self.seconds, 2),
            "skills_per_second": round(sent / self.seconds, 1) if self.seconds else 0.0,
            "episodes": {
                "total": self.episodes,
                "created": self.episodes_created,
                "known": self.episodes_known,
            },
            "statuses": dict(Counter(outcome.status for outcome in versions.values())),
            "repairs": dict(repairs.most_common()),
            "flagged": [
                {"skill": ref, "source": outcome.source, "rules": outcome.flags}
                for ref, outcome in sorted(versions.items())
                if outcome.flags and outcome.status == "pending"
            ],
            "approved_with_wider_permissions": [
                ref
                for ref, outcome in sorted(versions.items())
                if outcome.widens and outcome.status == "approved"
            ],
            "not_served": [
                {"skill": ref, "reason": outcome.unserved}
                for ref, outcome in sorted(versions.items())
                if outcome.unserved
            ],
            "warnings": self.warnings,
            "refusals": [asdict(refusal) for _, refusal in sorted(self.refusals.items())],
        }
