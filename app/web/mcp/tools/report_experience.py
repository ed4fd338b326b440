from dataclasses import replace
from typing import Any

from pydantic import Field

from app.access import Caller, RequestKey
from app.evidence.experience.report import Report, report_experience
from app.infra.db.tables import Effect, Outcome
from app.infra.registry import Registry
from app.text import CleanText
from app.web.mcp.lookup import SkillArguments
from app.web.mcp.tool import Tool
from app.wire import ModelName


class ReportExperience(SkillArguments):
    outcome: Outcome = Field(description="Of the task.")
    effect: Effect | None = Field(None, description="What the skill did for the task.")
    note: CleanText | None = Field(
        None, description="A lesson that the skill lacks. No private data."
    )
    task: CleanText | None = Field(None, description="In a sentence. It is stored.")
    model: ModelName | None = Field(None, description="Your model's name.")


def report(
    registry: Registry, caller: Caller, given: ReportExperience, *, finishes: bool = True
) -> dict[str, Any]:
    path = given.skill(registry, caller)
    if given.episode is None and caller.request_key is None:
        # MCP has no idempotency key. Without an episode id either, a retry can be recognised only
        # by its content.
        fingerprint = given.fingerprint()
        caller = replace(caller, request_key=RequestKey(f"mcp:{fingerprint.hex()}", fingerprint))
    fields = given.model_dump(exclude={"namespace", "name"})
    entry = report_experience(registry, caller, path, Report(**fields))
    steps = ["The note waits for a reviewer."] if entry.status == "pending" else []
    if given.episode and finishes:
        steps.append("Call finish_episode once you have reported on each skill that you read.")
    reply = entry.model_dump(include={"namespace", "name", "version", "id", "outcome"})
    return reply | {"next": " ".join(steps) or None}


TOOL = Tool(
    "report_experience",
    "Report on a skill",
    "After a task, report on each skill that you read, even if it failed.",
    ReportExperience,
    report,
    role="agent",
)
