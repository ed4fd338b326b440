from collections.abc import Iterable
from dataclasses import asdict
from datetime import date
from typing import Literal

from skillyard._calls import (
    Call,
    Flow,
    Page,
    PageFlow,
    listing,
    operation,
    pages,
    parse,
    send,
    skill_path,
    version_path,
)
from skillyard._refs import SkillLike, number_of, ref_of
from skillyard.models import AuditEvent, Decided, PendingVersion, Unpinned, VersionState

Decision = Literal["approve", "reject", "yank", "quarantine", "restore", "reopen"]


class Reviewing:
    @listing
    def list_pending(
        self, *, namespace: str | None = None, order: Literal["oldest", "riskiest"] | None = None
    ) -> PageFlow[PendingVersion]:
        """The review queue, by default oldest first."""
        return pages(PendingVersion, "/v1/reviews", namespace=namespace, order=order)

    @operation
    def review(
        self,
        version: SkillLike,
        decision: Decision,
        *,
        comment: str | None = None,
        overrides: list[str] | None = None,
    ) -> Flow[Decided]:
        """Approving overrides any hold, on the record, or only the codes in `overrides`."""
        path = f"{version_path(version)}/reviews"
        return send(Decided, "POST", path, decision=decision, comment=comment, overrides=overrides)

    @operation
    def review_many(
        self,
        versions: Iterable[SkillLike],
        decision: Decision,
        *,
        comment: str | None = None,
        overrides: list[str] | None = None,
        skip_risky: bool = False,
    ) -> Flow[list[Decided]]:
        """One decision on up to 500 versions: it takes effect on all of them, or on none.

        Approving is refused if one has a risky hold that is not in `overrides`, which by default
        are those that it had at publish. With `skip_risky`, risky ones stay in the queue instead.
        """
        verdict = {"decision": decision, "comment": comment, "overrides": overrides}
        decisions = [
            asdict(ref_of(version)) | {"version": number_of(version)} | verdict
            for version in versions
        ]
        if not decisions:
            return []
        decided = yield from send(
            Page, "POST", "/v1/reviews", decisions=decisions, skip_risky=skip_risky
        )
        return [parse(Decided, item) for item in decided.items]

    @operation
    def pin(self, version: SkillLike) -> Flow[VersionState]:
        """Serve this approved version, and nothing newer, until it is unpinned."""
        return send(VersionState, "PUT", f"{skill_path(version)}/pin", version=number_of(version))

    @operation
    def unpin(self, skill: SkillLike) -> Flow[Unpinned]:
        return parse(Unpinned, (yield Call("DELETE", f"{skill_path(skill)}/pin")))

    @operation
    def purge(self, version: SkillLike, *, reason: str | None = None) -> Flow[VersionState]:
        """Erase a version's content for good. For admins."""
        return send(VersionState, "POST", f"{version_path(version)}/purge", reason=reason)

    @listing
    def list_audit_events(
        self,
        *,
        namespace: str | None = None,
        skill: str | None = None,
        actor: str | None = None,
        action: str | None = None,
        q: str | None = None,
        since: date | None = None,
        until: date | None = None,
    ) -> PageFlow[AuditEvent]:
        """Who did what, newest first. `skill` is a bare name, and `q` is any words.

        `action` may be only its start. `since` and `until` are days in UTC, both included.
        """
        return pages(
            AuditEvent,
            "/v1/audit",
            namespace=namespace,
            skill=skill,
            actor=actor,
            action=action,
            q=q,
            since=since and f"{since:%Y-%m-%d}",
            until=until and f"{until:%Y-%m-%d}",
        )
