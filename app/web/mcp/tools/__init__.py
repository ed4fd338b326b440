"""One file for each tool, listed in the order in which a task needs them."""

from typing import Any

from app.web.mcp.tool import Tool
from app.web.mcp.tools import (
    claim_brief,
    finish_episode,
    get_context,
    get_skill,
    get_skill_file,
    publish_skill,
    recall_actions,
    report_experience,
    revise_skill,
    save_progress,
    search_skills,
)

TOOLS: list[Tool[Any]] = [
    search_skills.TOOL,
    get_skill.TOOL,
    get_skill_file.TOOL,
    recall_actions.TOOL,
    get_context.TOOL,
    save_progress.TOOL,
    report_experience.TOOL,
    finish_episode.TOOL,
    publish_skill.TOOL,
    claim_brief.TOOL,
    revise_skill.TOOL,
]
