"""A mirror's stages. Nothing is changed until the whole plan is known and has passed its guard."""

import asyncio
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from skillyard._clients import AsyncClient
from skillyard._files import SKILL_MD
from skillyard._importing.batches import side_by_side
from skillyard._importing.journal import Journal
from skillyard._importing.pipeline import Import, Options
from skillyard._mirroring.checkout import Checkout
from skillyard._mirroring.describing import describe
from skillyard._mirroring.likeness import Phrases, alike, phrases_of
from skillyard._mirroring.patches import patch_for
from skillyard._mirroring.plan import Followed, Plan
from skillyard._mirroring.reading import Local, read_checkout
from skillyard._mirroring.report import Change, MirrorReport, Revision
from skillyard._refs import DEFAULT_NAMESPACE, SkillRef
from skillyard._sources.items import Refusal
from skillyard._sources.paths import Sources
from skillyard.errors import NotFound
from skillyard.models import SourcedSkill

_DELETIONS_AT_ONCE = 100
# The states of a skill that its repository has deleted: the mirror retired it, or a reviewer
# decided what becomes of it. Another repository may then take its name.
_RELEASED = ("retired", "decided")
_TAKE_OVER = "Give this one another name, or take that skill over (--take-over)."


@dataclass(frozen=True)
class MirrorOptions:
    sending: Options
    namespace: str | None
    dry_run: bool
    take_over: bool
    retire_most: bool


class Mirror:
    def __init__(
        self, client: AsyncClient, checkout: Checkout, options: MirrorOptions, report: MirrorReport
    ) -> None:
        self._client, self._checkout = client, checkout
        self._options, self._report = options, report
        self._namespace = options.namespace or DEFAULT_NAMESPACE

    async def run(self) -> None:
        started = time.monotonic()
        plan, gone = await self._plan()
        await self._find_revisions(plan)
        if self._options.dry_run:
            await self._foresee(plan)
            self._report.changes += map(_deletion, gone)
        else:
            await self._publish(plan)
            await self._retire(gone)
        describe(self._report, plan, self._checkout)
        self._report.seconds = time.monotonic() - started

    async def _plan(self) -> tuple[Plan, list[Followed]]:
        checkout, options = self._checkout, self._options
        sources = Sources([(str(checkout.folder), checkout.folder)], self._namespace)
        # Listing the registry's skills and walking the folders each take about a second for a large
        # source, so they run at the same time.
        known, _ = await asyncio.gather(self._known(), asyncio.to_thread(lambda: sources.folders))
        plan = Plan(checkout, known, options.take_over)
        present = [one.follows for one in plan.present]
        reading = await read_checkout(
            self._client,
            checkout,
            sources,
            present,
            followed={name for s in known if s.follows for name in (s.name, *s.other_names)},
            checks=options.dry_run,
            jobs=options.sending.jobs,
        )
        self._report.refusals += reading.unreadable
        self._report.warnings += reading.warnings
        plan.pair_by_name(reading.skills)
        if plan.new() and plan.gone():
            plan.pair_renamed(await self._likeness(plan))
        gone = plan.gone([checkout.path_of(refusal.source) for refusal in reading.unreadable])
        if not options.retire_most:
            plan.refuse_mass_retirement(gone)
        return plan, gone

    async def _known(self) -> list[SourcedSkill]:
        return [skill async for skill in self._client.list_mirrored(namespace=self._namespace)]

    async def _likeness(self, plan: Plan) -> dict[tuple[str, str], float]:
        gone: dict[str, Phrases] = {}
        waiting = iter(plan.gone())

        async def fetch() -> None:
            for one in waiting:
                with suppress(NotFound):  # It was purged or quarantined.
                    sent = self._ref(one, one.follows.version)
                    gone[one.skill.name] = phrases_of(await self._client.get_file(sent, SKILL_MD))

        await side_by_side(fetch, self._options.sending.jobs)
        new = {local.path: phrases_of(local.skill_md()) for local in plan.new()}
        return alike(gone, new, (phrases_of(local.skill_md()) for local in plan.pairs))

    async def _find_revisions(self, plan: Plan) -> None:
        for local, one in plan.pairs.items():
            if (revision := one.follows.revision) is None:
                continue
            base = await self._client.download(self._ref(one, revision.base_version))
            revised = await self._client.download(self._ref(one, revision.version))
            is_base = (local.fingerprint, revision.base_version) == (
                one.follows.fingerprint,
                one.follows.version,
            )
            folder = Path(local.item.source)
            patch = patch_for(self._checkout.root, folder, base, revised, was_edited=not is_base)
            if patch.text:
                found = Revision(one.skill.name, revision.version, revision.status, patch)
                self._report.revisions.append(found)

    async def _foresee(self, plan: Plan) -> None:
        """Finds what the registry would refuse or block, beyond what its preview has said."""
        for local in plan.skills:
            if local.refusal or local.preview is None:
                continue
            if cause := await self._why_not_ours(plan, local):
                local.refusal = Refusal(local.item.source, "other_source", cause)
            for found in local.preview.findings:
                if found.blocking:
                    place = f"{local.path}/{found.file}:{found.line}".removeprefix("./")
                    self._report.blocked.append(Refusal(place, found.rule, found.message))

    async def _why_not_ours(self, plan: Plan, local: Local) -> str | None:
        if (other := plan.namesake_of(local)) is None:
            return None
        if one := plan.pairs.get(local):
            return f"{one.skill.name} cannot become {local.name}, which is another skill's name."
        if self._options.take_over or (other.follows and other.follows.state in _RELEASED):
            return None
        if other.follows:
            return f"{other.name} follows {other.follows.repository}. {_TAKE_OVER}"
        versions = self._client.list_versions(SkillRef(self._namespace, other.name, None))
        if local.preview and local.preview.digest in [version.digest async for version in versions]:
            return None
        return f"{other.name} was not published from this source. {_TAKE_OVER}"

    async def _publish(self, plan: Plan) -> None:
        sending = [local for local in plan.skills if self._has_to_send(plan, local)]
        report = self._report.sent
        await Import(
            self._client,
            [replace(local.item, likely_name=local.name) for local in sending],
            self._options.sending,
            report,
            following={local.item.source: self._source_of(plan, local) for local in sending},
            versions={one.follows.name: one.follows.version for one in plan.followed},
        ).run(Journal(None))
        for position, refusal in report.refusals.items():
            sending[position].refusal = refusal

    def _has_to_send(self, plan: Plan, local: Local) -> bool:
        if local.refusal or plan.action_for(local) != "keep":
            return not local.refusal
        # An unchanged version that is still pending is sent again for `--approve`. The reply lists
        # its holds, which decide whether it may be approved.
        return self._options.sending.approve and plan.pairs[local].follows.status == "pending"

    def _source_of(self, plan: Plan, local: Local) -> dict[str, Any]:
        return {
            "repository": self._checkout.repository,
            "commit": self._checkout.commit_of(local.path),
            "path": local.path,
            "fingerprint": local.fingerprint,
            "continues": plan.pairs[local].follows.name if local in plan.pairs else None,
            "take_over": self._options.take_over,
        }

    async def _retire(self, gone: Sequence[Followed]) -> None:
        for start in range(0, len(gone), _DELETIONS_AT_ONCE):
            some = gone[start : start + _DELETIONS_AT_ONCE]
            names = [one.follows.name for one in some]
            removed = await self._client.report_deletions(
                self._checkout.repository, names, namespace=self._namespace
            )
            for change in map(_deletion, some):
                change.status = "proposed" if change.name in removed.proposed else "retired"
                self._report.changes.append(change)

    def _ref(self, one: Followed, number: int) -> SkillRef:
        return SkillRef(self._namespace, one.skill.name, number)


def _deletion(one: Followed) -> Change:
    return Change("retire", one.skill.name, one.follows.path)
