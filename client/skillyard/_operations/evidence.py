from datetime import datetime
from typing import Literal

from skillyard._calls import (
    Flow,
    PageFlow,
    get,
    listing,
    named_path,
    operation,
    pages,
    send,
    version_path,
)
from skillyard._refs import SkillLike
from skillyard.models import Alert, Evidence, Impact, SkillUsage, Transfer, VersionState

Grouping = Literal["principal", "model"]


class Measuring:
    @operation
    def get_evidence(self, skill: SkillLike) -> Flow[Evidence]:
        """What trials and reports say of the version named, or else of the one served last."""
        return get(Evidence, f"{named_path(skill)}/evidence")

    @operation
    def get_impact(self, *, namespace: str | None = None) -> Flow[Impact]:
        """What a namespace's skills together do to success and cost, measured by its hold-out."""
        return get(Impact, "/v1/impact", namespace=namespace)

    @operation
    def get_transfer(
        self, *, namespace: str | None = None, by: Grouping = "principal"
    ) -> Flow[Transfer]:
        """How the skills that one principal or model published do for each of the others."""
        return get(Transfer, "/v1/transfer", namespace=namespace, by=by)

    @listing
    def list_usage(
        self,
        *,
        namespace: str | None = None,
        since: datetime | None = None,
        until: datetime | None = None,
        unused: bool = False,
    ) -> PageFlow[SkillUsage]:
        """In how many episodes each skill was offered and used. By default in the last 30 days."""
        period = {"since": since and since.isoformat(), "until": until and until.isoformat()}
        return pages(SkillUsage, "/v1/usage", namespace=namespace, unused=unused or None, **period)

    @listing
    def list_alerts(self, *, namespace: str | None = None) -> PageFlow[Alert]:
        """Harm that too few principals confirm, and candidates that look worse."""
        return pages(Alert, "/v1/alerts", namespace=namespace)

    @operation
    def promote(self, version: SkillLike) -> Flow[VersionState]:
        """Let a candidate take over without its trial, or after losing it. For reviewers."""
        return send(VersionState, "POST", f"{version_path(version)}/promote")

    @operation
    def dismiss_alert(self, version: SkillLike) -> Flow[VersionState]:
        """End its alert and its warning. Principals that it harmed stay without it."""
        return send(VersionState, "POST", f"{version_path(version)}/dismiss-alert")

    @operation
    def restart_trial(self, version: SkillLike) -> Flow[VersionState]:
        """Try the served version afresh, or one that may replace it. For reviewers."""
        return send(VersionState, "POST", f"{version_path(version)}/restart-trial")
