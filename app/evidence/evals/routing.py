"""Routing: is a version found for its own prompts, and does it take those of other skills?"""

from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from datetime import UTC, datetime
from itertools import compress
from typing import Protocol

from sqlalchemy import select, tuple_
from sqlalchemy.orm import Session

from app.access import Caller
from app.evidence.evals.views import RoutedPrompt, RoutingView, TakenPrompt
from app.infra.db.tables import EvalPrompt, Routing, Skill, Version, VersionKey
from app.infra.registry import Registry
from app.skills.decision_records import announce_pending
from app.skills.eval_prompts import Rival, find_rivals, stored_terms
from app.skills.gate import ROUTING_PENDING
from app.skills.holds import held_for
from app.skills.late_approval import judge_again
from app.skills.lookup import OF_SKILL, visible_to

MAX_RIVALS = 500

IndexedBy = Mapping[str, Collection[VersionKey]]


class Search(Protocol):
    """Search is in a higher layer than this package, so the worker passes in `AsIfServed`."""

    def contends(
        self, prompts: Sequence[tuple[str, VersionKey]], arriving: Collection[VersionKey]
    ) -> list[bool]: ...
    def search(
        self, prompt: str, *, also_now: bool, arriving: Collection[VersionKey]
    ) -> tuple[list[int], list[int]]: ...


def route_version(
    registry: Registry,
    key: VersionKey,
    open_search: Callable[[Registry, VersionKey, int | None, IndexedBy], Search],
) -> None:
    with registry.db.read() as session:
        routing, terms = session.get(Routing, key), stored_terms(session, key)
        if routing is None or routing.finished_at or terms is None:
            return
        skill, own = session.get_one(Skill, key[:2]), _prompts_of(session, key)
        # Serving a version that is already served changes no search, so it has no rivals.
        is_served = skill.served_version == key.number
        rivals = [] if is_served else find_rivals(session, key, skill.name, terms, MAX_RIVALS)
        own_texts = [prompt.text for prompt in own]
        indexed_by = _indexed_by(session, key, own_texts + [rival.text for rival in rivals])

    search = open_search(registry, key, skill.served_version, indexed_by)
    close = _contended(search, key, rivals)
    found = _search_each(search, key, own_texts, close)

    with registry.db.transaction() as session:
        skill = session.get_one(Skill, key[:2], with_for_update={"key_share": True})
        if (routing := session.get(Routing, key)) is None:  # It was purged meanwhile.
            return
        routing.ranks = [
            {"position": prompt.position, "rank": _rank(key, found[prompt.text][1])}
            for prompt in own
        ]
        # A rival's served version and its next version mostly share their prompts, so each prompt
        # is counted once per skill.
        taken = {(r.skill_id, r.text): r for r in close if _is_taken(key, r, *found[r.text])}
        routing.taken = [
            {"skill_id": rival.skill_id, "number": rival.number, "position": rival.position}
            for rival in taken.values()
        ]
        routing.searches, routing.finished_at = len(found), datetime.now(UTC)
        _follow_up(session, skill, session.get_one(Version, key), bool(routing.taken))


def routing_of(session: Session, caller: Caller, key: VersionKey) -> RoutingView:
    if (routing := session.get(Routing, key)) is None:
        return RoutingView(state="none")
    ranks = {entry["position"]: entry["rank"] for entry in routing.ranks}
    prompts = [
        RoutedPrompt(prompt=each.text, is_negative=each.is_negative, rank=ranks.get(each.position))
        for each in _prompts_of(session, key)
    ]
    wanted = [prompt.rank for prompt in prompts if not prompt.is_negative]
    unwanted = [prompt.rank for prompt in prompts if prompt.is_negative]
    if routing.finished_at is None:
        return RoutingView(state="queued", cases=len(wanted), negatives=len(unwanted))
    taken = _taken_prompts(session, caller, routing)
    return RoutingView(
        state="done",
        cases=len(wanted),
        found=len(wanted) - wanted.count(None),
        first=wanted.count(1),
        negatives=len(unwanted),
        stayed_away=unwanted.count(None),
        takes_from=list(dict.fromkeys(prompt.skill for prompt in taken)),
        taken=taken,
        prompts=prompts,
        searches=routing.searches,
    )


def _owner(key: VersionKey, rival: Rival) -> VersionKey:
    return VersionKey(key.namespace_id, rival.skill_id, rival.number)


def _contended(search: Search, key: VersionKey, rivals: list[Rival]) -> list[Rival]:
    owned = [(rival.text, _owner(key, rival)) for rival in rivals]
    return list(compress(rivals, search.contends(owned, _arriving(key, rivals))))


def _arriving(key: VersionKey, rivals: list[Rival]) -> set[VersionKey]:
    return {_owner(key, rival) for rival in rivals if not rival.is_served}


def _search_each(
    search: Search, key: VersionKey, own_texts: list[str], rivals: list[Rival]
) -> dict[str, tuple[list[int], list[int]]]:
    """Searches once for each distinct prompt, however many versions have it."""
    owners: dict[str, list[Rival]] = {text: [] for text in own_texts}
    for rival in rivals:
        owners.setdefault(rival.text, []).append(rival)
    return {
        text: search.search(text, also_now=bool(others), arriving=_arriving(key, others))
        for text, others in owners.items()
    }


def _rank(key: VersionKey, results: list[int]) -> int | None:
    return results.index(key.skill_id) + 1 if key.skill_id in results else None


def _is_taken(key: VersionKey, rival: Rival, now: list[int], then: list[int]) -> bool:
    return now[:1] == [rival.skill_id] and then[:1] == [key.skill_id]


def _follow_up(session: Session, skill: Skill, version: Version, takes_prompts: bool) -> None:
    was_awaited = ROUTING_PENDING.code in held_for(version)
    if version.status in ("pending", "quarantined") and (was_awaited or takes_prompts):
        session.flush()
        if version.status_before_quarantine in (None, "pending"):
            judge_again(session, skill, version, ROUTING_PENDING.code)
        if was_awaited:
            announce_pending(session, skill, version)


def _prompts_of(session: Session, key: VersionKey) -> Sequence[EvalPrompt]:
    of_version = select(EvalPrompt).filter_by(**key._asdict())
    return session.scalars(of_version.order_by(EvalPrompt.position)).all()


def _indexed_by(session: Session, key: VersionKey, texts: list[str]) -> IndexedBy:
    rows = session.execute(
        select(EvalPrompt.text, EvalPrompt.skill_id, EvalPrompt.number).where(
            EvalPrompt.namespace_id == key.namespace_id,
            EvalPrompt.is_indexed,
            EvalPrompt.text.in_(texts),
        )
    )
    holders = defaultdict(set)
    for text, skill_id, number in rows:
        holders[text].add(VersionKey(key.namespace_id, skill_id, number))
    return holders


def _taken_prompts(session: Session, caller: Caller, routing: Routing) -> list[TakenPrompt]:
    places = [(each["skill_id"], each["number"], each["position"]) for each in routing.taken]
    rows = session.execute(
        select(Skill.name, EvalPrompt.text)
        .join_from(EvalPrompt, Version)
        .join(Skill, OF_SKILL)
        .where(EvalPrompt.namespace_id == routing.namespace_id, visible_to(caller))
        .where(tuple_(EvalPrompt.skill_id, EvalPrompt.number, EvalPrompt.position).in_(places))
        .order_by(Skill.name, EvalPrompt.position)
    )
    return [TakenPrompt(skill=name, prompt=text) for name, text in rows]
