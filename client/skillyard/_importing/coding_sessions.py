"""Recording coding sessions as episodes, except those that the registry has whole already."""

import time
from dataclasses import asdict
from math import isclose
from typing import Any, Literal

from skillyard._calls import Flow, get
from skillyard._clients import AsyncClient
from skillyard._importing.logs import Logs
from skillyard._importing.outcomes import refusal_of
from skillyard._importing.report import Report
from skillyard._operations.episodes import episode_path, record_episode
from skillyard._sessions.bodies import shared_body
from skillyard._sessions.lookup import Log
from skillyard._sessions.model import CodingSession
from skillyard._sources.items import Refusal
from skillyard.errors import NotFound, SkillyardError
from skillyard.models import Episode

Change = Literal["created", "updated", "unchanged", "behind"]


async def import_logs(
    client: AsyncClient, logs: Logs, namespace: str | None, report: Report
) -> None:
    """One at a time, so that memory holds one session, and two logs of a session cannot race."""
    started = time.monotonic()
    # Until a log is read, it stands for one episode in the progress bar.
    report.add_episodes(len(logs.logs) + len(logs.refusals))
    for refusal in logs.refusals:
        report.refuse(refusal)
    for log in logs.logs:
        if isinstance(sessions := logs.read(log), Refusal):
            report.refuse(sessions)
            continue
        report.add_episodes(len(sessions) - 1)
        for session in sessions:
            try:
                change = await client._run(_record(session, namespace))
            except SkillyardError as error:
                report.refuse(refusal_of(str(log.path), None, error))
            else:
                _count(report, change, log)
    report.warnings += logs.warnings
    report.seconds += time.monotonic() - started


def _count(report: Report, change: Change, log: Log) -> None:
    report.episodes_created += change == "created"
    report.episodes_updated += change == "updated"
    report.episodes_known += change in ("unchanged", "behind")
    if change == "behind":
        report.warnings.append(f"{log.path} was not sent: its episode came from a fuller log.")


def _record(session: CodingSession, namespace: str | None) -> Flow[Change]:
    """`behind` means that the episode came from a fuller log, and was left as it is."""
    body = shared_body(session)
    last = max(len(body["steps"]) - 1, 0)
    try:
        stored = yield from get(Episode, episode_path(session.id, namespace), start=last, limit=1)
    except NotFound:
        stored = None
    if stored and _is_fuller(stored, body):
        return "behind"
    if stored and _is_same(stored, session, body):
        return "unchanged"
    yield from record_episode(session.id, namespace, **body)
    return "updated" if stored else "created"


def _is_fuller(stored: Episode, body: dict[str, Any]) -> bool:
    # A headless agent's output has no prompts, so it does not replace what the agent's log gave.
    lacks_prompts = body["task"] is None and stored.task is not None
    return (
        stored.step_count > len(body["steps"])
        or (stored.tool_calls or 0) > body["tool_calls"]
        or (lacks_prompts and stored.step_count > 0)
    )


def _is_same(stored: Episode, session: CodingSession, body: dict[str, Any]) -> bool:
    """Whether the stored episode already covers the whole session.

    The registry redacts texts, so they cannot be compared. Logs only grow, so it is enough to
    compare the counts, and whether the last step has a result.
    """
    tokens = stored.tokens and stored.tokens.model_dump(exclude={"total"})
    return (
        (stored.step_count, stored.tool_calls) == (len(body["steps"]), session.tool_calls)
        and tokens == (session.tokens and asdict(session.tokens))
        and (stored.task is None) == (body["task"] is None)
        and all(
            (step.result is None) == (body["steps"][-1]["result"] is None) for step in stored.steps
        )
        and (session.cost_usd is None or isclose(stored.cost_usd or 0, session.cost_usd))
    )
