"""Waiting for the routing check, so that an import reports each version's final status.

A version can be pending only until a background job has checked that it does not take other
skills' prompts. Most such versions are then approved.
"""

from collections.abc import Sequence

from skillyard._clients import AsyncClient
from skillyard._importing.journal import Outcome
from skillyard._importing.report import Report
from skillyard._operations.publishing import awaits_routing, routed


async def follow_routing(client: AsyncClient, outcomes: Sequence[Outcome], report: Report) -> None:
    for outcome in (each for each in outcomes if each.status == "pending"):
        version = await client._run(routed(outcome))
        outcome.status = version.status
        if awaits_routing(version):
            report.warnings.append("Some versions still wait for the job that checks routing.")
            return
        if any(hold.code == "takes_prompts" for hold in version.holds):
            outcome.flags.append("takes_prompts")
