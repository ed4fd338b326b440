"""Sending an import: a few batches at once, and no new versions when it is run again.

The registry ignores content that equals a skill's newest version, which is enough for a name
that occurs once. For a name that occurs several times, we first ask which of its items is the
newest version, and leave out those before it. A workflow that comes before what it calls is sent
again at the end.
"""

import asyncio
import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import Awaitable, Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from skillyard._clients import AsyncClient
from skillyard._importing.batches import Batch, each_result, side_by_side
from skillyard._importing.journal import Journal, Outcome
from skillyard._importing.outcomes import outcome_of, refusal_of
from skillyard._importing.pins import repinned
from skillyard._importing.report import Report
from skillyard._importing.routing_check import follow_routing
from skillyard._local.uploads import Upload
from skillyard._operations.episodes import episode_path
from skillyard._operations.importing import Sent, send_all
from skillyard._operations.publishing import awaits_routing, send_upload
from skillyard._parts import put_episode
from skillyard._refs import DEFAULT_NAMESPACE
from skillyard._sources.episode_rows import EpisodeRow
from skillyard._sources.items import Item, Refusal
from skillyard._sources.paths import Entry
from skillyard.errors import Conflict, InvalidInput, SkillyardError
from skillyard.models import Imported, Published

# No skill reaches this version, so as a base it is always stale.
_NEVER_A_VERSION = 2**31 - 1

Name = tuple[str, str]


@dataclass(frozen=True)
class Options:
    approve: bool
    approve_flagged: bool
    jobs: int


class _Loaded(NamedTuple):
    position: int
    item: Item
    upload: Upload
    key: str


class Import:
    def __init__(
        self,
        client: AsyncClient,
        entries: Iterable[Entry],
        options: Options,
        report: Report,
        *,
        following: Mapping[str, Mapping[str, Any]] | None = None,
        versions: Mapping[str, int] | None = None,
    ) -> None:
        """`entries` is read more than once. Only a mirror passes the last two arguments.

        `following` maps an item's `source` to its origin in the repository. `versions` has the
        version of each skill that the mirror sent earlier, since a workflow may call those skills.
        """
        self._report = report
        self._client = client
        self._entries = entries
        self._options = options
        self._name_locks: dict[Name, asyncio.Lock] = {}
        self._superseded: set[int] = set()
        self._batch: Batch[_Loaded] = Batch()
        self._unrouted: list[Outcome] = []
        self._following, self._versions = following or {}, versions or {}
        self._early_callers: dict[int, Item] = {}
        self._first_with_id: dict[Name, tuple[str, bytes]] = {}

    async def run(self, journal: Journal) -> None:
        """The report is filled in as items are sent, so it is valid after an exception too."""
        started = time.monotonic()
        self._journal, finished = journal, False
        try:
            self._count_items()
            if self._name_locks:
                await self._find_superseded()
            await self._import_all()
            await self._import_early_callers()
            await follow_routing(self._client, self._unrouted, self._report)
            finished = True
        finally:
            self._journal.close(finished=finished)
            self._report.seconds = time.monotonic() - started

    def _count_items(self) -> None:
        """Read everything once, which also finds a damaged file before anything is sent."""
        names: Counter[Name] = Counter()
        for item in self._entries:
            self._report.total += 1
            if isinstance(item, Item):
                names[_name_of(item)] += 1
            self._report.episodes += isinstance(item, EpisodeRow)
        self._name_locks = {name: asyncio.Lock() for name, count in names.items() if count > 1}

    async def _for_each(self, handle: Callable[[int, Entry], Awaitable[None]]) -> None:
        shared = enumerate(self._entries)

        async def work() -> None:
            for position, item in shared:
                await handle(position, item)

        await side_by_side(work, self._options.jobs)

    async def _find_superseded(self) -> None:
        """Finds the items that come before the item which is already their skill's newest version.

        Items with the same guessed name may be different skills, so they are grouped by the names
        in the registry's replies.
        """
        differing: defaultdict[Name, list[int]] = defaultdict(list)
        newest: dict[Name, int] = {}

        async def probe(position: int, item: Entry) -> None:
            if not isinstance(item, Item) or _name_of(item) not in self._name_locks:
                return
            namespace, _ = _name_of(item)
            try:
                # A publish with a stale base stores nothing, and succeeds only if its content
                # equals the newest version. So it tells us whether this item is that version.
                name = namespace, (await self._send(item, item.load(), _NEVER_A_VERSION)).name
                newest[name] = max(position, newest.get(name, 0))
            except Conflict as stale:
                if stale.extra.get("newest_version"):
                    differing[namespace, stale.extra.get("name", "")].append(position)
            except (SkillyardError, OSError) as error:
                refusal_of(item.source, item.namespace, error)

        await self._for_each(probe)
        for name, last in newest.items():
            self._superseded.update(position for position in differing[name] if position < last)

    async def _import_all(self) -> None:
        await self._for_each(self._import)
        await self._publish_and_approve(self._batch.take())

    async def _import(self, position: int, item: Entry) -> None:
        if isinstance(item, Refusal):
            self._report.refusals[position] = item
        elif isinstance(item, EpisodeRow):
            await self._record(position, item)
        elif position in self._superseded:
            self._report.superseded += 1
        elif lock := self._name_locks.get(_name_of(item)):
            # Tasks get the lock in the order in which they ask, so versions keep the input's order.
            # A repeated import skips superseded versions and would leave them pending, so each
            # version is approved before the next is sent.
            async with lock:
                await self._publish_and_approve(self._load(position, item))
        else:
            for loaded in self._load(position, item):
                size = len(loaded.upload.content)
                full = self._batch.make_room(size)
                self._batch.add(loaded, size)
                await self._publish_and_approve(full)

    async def _record(self, position: int, row: EpisodeRow) -> None:
        address = (row.namespace or DEFAULT_NAMESPACE, row.id)
        source, digest = self._first_with_id.setdefault(address, (row.source, row.digest))
        if digest != row.digest:
            detail = f"{source} is another episode with the id {row.id!r}. Give each its own."
            self._report.refusals[position] = Refusal(row.source, "duplicate_id", detail)
            return
        try:
            recorded = await self._client._run(
                put_episode(episode_path(row.id, row.namespace), row.content)
            )
        except SkillyardError as error:
            self._report.refusals[position] = refusal_of(row.source, row.namespace, error)
            return
        self._report.episodes_created += recorded.created
        self._report.episodes_known += not recorded.created

    async def _import_early_callers(self) -> None:
        """Sends again the workflows that came before a skill which they call.

        They may call each other, so this repeats until a round imports none.
        """
        left = None
        while self._early_callers and len(self._early_callers) != left:
            callers, self._early_callers = self._early_callers, {}
            left = len(callers)
            imported: defaultdict[str, dict[str, int]] = defaultdict(lambda: {**self._versions})
            for outcome in sorted(self._report.outcomes, key=lambda outcome: outcome.version):
                imported[outcome.namespace][outcome.name] = outcome.version
            for position, item in sorted(callers.items()):
                del self._report.refusals[position]
                await self._import_caller(position, item, imported[_name_of(item)[0]])

    async def _import_caller(self, position: int, item: Item, imported: dict[str, int]) -> None:
        sent = item.load()
        upload = repinned(sent, imported)
        await self._publish_and_approve(self._load(position, replace(item, load=lambda: upload)))
        if position in self._early_callers:
            self._early_callers[position] = item
        elif position not in self._report.refusals and upload != sent:
            self._report.outcomes[-1].repairs.append("calls_repinned")

    def _load(self, position: int, item: Item) -> list[_Loaded]:
        """The loaded item in a list, or an empty list if it cannot be read and is refused."""
        try:
            upload = item.load()
        except (SkillyardError, OSError) as error:
            self._refuse(position, item, error)
            return []
        self._report.warnings += (f"{item.source}: {one.message}" for one in upload.warnings)
        return [_Loaded(position, item, upload, _key_of(item, upload))]

    async def _publish_and_approve(self, batch: Sequence[_Loaded]) -> None:
        outcomes, unsent = [], defaultdict(list)
        for loaded in batch:
            if outcome := self._journal.recall(loaded.key):
                self._report.resumed += 1
                self._report.outcomes.append(outcome)
                outcomes.append(outcome)
            else:
                unsent[loaded.item.namespace].append(loaded)
        for in_namespace in unsent.values():
            outcomes += await self._publish(in_namespace)
        allowed = [one for one in outcomes if self._options.approve_flagged or not one.flags]
        if self._options.approve:
            await self._approve([outcome for outcome in allowed if outcome.status == "pending"])

    async def _publish(self, batch: Sequence[_Loaded]) -> list[Outcome]:
        outcomes = []
        for loaded, result in zip(batch, await each_result(self._send_all, batch), strict=True):
            if isinstance(result, SkillyardError):
                self._refuse(loaded.position, loaded.item, result)
            elif refused := result.refused:
                self._refuse(
                    loaded.position, loaded.item, InvalidInput(refused.code, refused.detail)
                )
            elif published := result.published:
                outcomes.append(outcome_of(loaded.key, loaded.item, published))
                self._journal.record(outcomes[-1])
                if awaits_routing(published):
                    self._unrouted.append(outcomes[-1])
                self._report.created += published.created
                self._report.unchanged += not published.created
        self._report.outcomes += outcomes
        return outcomes

    def _refuse(self, position: int, item: Item, error: SkillyardError | OSError) -> None:
        self._report.refusals[position] = refusal_of(item.source, item.namespace, error)
        if self._report.refusals[position].code == "callee_not_found":
            self._early_callers[position] = item

    async def _send_all(self, batch: Sequence[_Loaded]) -> list[Imported]:
        sent = [
            Sent(
                one.upload,
                one.item.name,
                one.item.base_version,
                self._following.get(one.item.source),
            )
            for one in batch
        ]
        return await self._client._run(send_all(sent, batch[0].item.namespace))

    async def _send(self, item: Item, upload: Upload, base_version: int | None) -> Published:
        return await self._client._run(send_upload(upload, item.name, item.namespace, base_version))

    async def _approve(self, batch: list[Outcome]) -> None:
        status = "approved"
        try:
            await self._client.review_many(batch, "approve")
        except Conflict as conflict:
            # The whole batch fails if someone has already decided any of its versions, so it is
            # halved until that version is alone.
            if len(batch) > 1:
                await self._approve(batch[: len(batch) // 2])
                await self._approve(batch[len(batch) // 2 :])
                return
            status = conflict.extra.get("current_status", "pending")
        for outcome in batch:
            outcome.status = status
            self._journal.record(outcome)


def _name_of(item: Item) -> Name:
    return item.namespace or DEFAULT_NAMESPACE, item.likely_name


def _key_of(item: Item, upload: Upload) -> str:
    address = ascii((item.source, item.namespace, item.name, upload.folder))
    return hashlib.sha256(address.encode() + upload.content).hexdigest()[:32]
