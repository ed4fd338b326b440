"""Applying draws and alerts to the results. No other skill replaces one that is withheld."""

from collections.abc import Sequence
from itertools import chain

from app.access import Caller
from app.evidence.trials.alerts import NamedVersion, find_harm
from app.evidence.trials.given_versions import assign
from app.evidence.trials.installed import declare_installed
from app.infra.db.tables import Version
from app.infra.registry import Registry
from app.retrieval.search.results import Found
from app.retrieval.search.views import SearchRequest


def apply_trials(
    registry: Registry, caller: Caller, request: SearchRequest, lists: Sequence[list[Found]]
) -> list[list[Found]]:
    is_drawn = request.episode is not None and caller.has_role("agent")
    if request.episode is not None:
        lists = _apply_draws(registry, caller, request.episode, request, lists)
    harm = find_harm(registry, caller, {_named(item) for found in lists for item in found})
    for item in chain(*lists):
        if warning := harm.warnings.get(_named(item)):
            item.result.warnings = [warning]
    # A version that harms this caller is removed from the results. If the episode has draws, they
    # decide instead: they withhold such a version too, but never in the middle of an episode.
    unwanted = set() if is_drawn else harm.to_caller
    return [[item for item in found if _named(item) not in unwanted] for found in lists]


def _named(item: Found) -> NamedVersion:
    return item.result.namespace, item.result.name, item.result.version


def _apply_draws(
    registry: Registry,
    caller: Caller,
    episode: str,
    request: SearchRequest,
    lists: Sequence[list[Found]],
) -> list[list[Found]]:
    declare_installed(registry, caller, episode, request.installed)
    served = {item.key for found in lists for item in found}
    changes = assign(
        registry, caller, episode, served, expects_outcome=request.expects_outcome, task=request.q
    )
    drawn: list[list[Found]] = [[] for _ in lists]
    for found, kept in zip(lists, drawn, strict=True):
        for item in found:
            if item.key not in changes:
                kept.append(item)
            elif (other := changes[item.key]) is not None:
                kept.append(_with_version(item, other))
    return drawn


def _with_version(item: Found, version: Version) -> Found:
    differences = {
        "version": version.number,
        "description": version.description,
        "kind": version.kind,
        "granularity": version.granularity,
        # The result's scores and verdicts describe the served version, and not this one.
        "utility": None,
        "utility_verdict": "unknown",
        "evidence": "unknown",
    }
    return Found(version.key, item.result.model_copy(update=differences))
