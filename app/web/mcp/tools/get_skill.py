from pydantic import Field

from app.access import Caller
from app.errors import NotFound
from app.evidence.experience.memory import as_lines
from app.infra.registry import Registry
from app.retrieval.pull.get_skill import ReadQuery, SkillView, read_skill
from app.skill_format import SKILL_MD
from app.skill_format.workflows import WORKFLOW_JSON, step_line, variable_line
from app.text import CleanText
from app.web.mcp import rejections
from app.web.mcp.lookup import Offset, SkillArguments
from app.web.mcp.tool import Tool
from app.web.mcp.untrusted_text import frame, heading, page

# Only these warnings are shown. Others may quote the skill, whose text must stay inside the tags
# that mark it as untrusted.
_OUR_WARNINGS = ("callee_", "merged", "retired", "seems_to_hurt", "hurts_you")


class GetSkill(SkillArguments):
    task: CleanText | None = Field(None, description="Chooses the lessons.")
    offset: Offset = 0


def get_skill(registry: Registry, caller: Caller, given: GetSkill, *, finishes: bool = True) -> str:
    path = given.skill(registry, caller)
    query = ReadQuery(q=given.task, expand=True, episode=given.episode, expects_outcome=finishes)
    hint = "" if given.version else rejections.hint(registry, caller, path)
    try:
        skill = read_skill(registry, caller, path, given.version, query)
    except NotFound as error:
        if hint and error.code == "not_served":
            detail = f"No version of {path} is served. {hint} Search for another skill."
            raise NotFound(error.code, detail) from None
        raise
    parts = [heading(f"{skill.namespace}/{skill.name} version {skill.version}")]
    if skill.status != "approved":
        parts.append(f"Warning: this version is {skill.status}. Prefer one that search gives.")
    parts += [f"Warning: {w.message}" for w in skill.warnings if w.code.startswith(_OUR_WARNINGS)]
    if skill.rejection and not given.offset:
        parts.append(rejections.explain(skill.rejection))
    parts += filter(None, [hint])
    parts.append(page(_document(skill), given.offset))
    if skill.memory.lessons and not given.offset:
        parts += ["Lessons from its use:", frame("\n".join(as_lines(skill.memory.lessons)))]
    return "\n".join(parts)


def _document(skill: SkillView) -> str:
    sections = [skill.description, skill.body.strip("\n")]
    if skill.variables:
        lines = [f"- {variable_line(variable)}" for variable in skill.variables]
        sections.append("\n".join(["Variables:", *lines]))
    if skill.steps:
        lines = [f"{number}. {step_line(step)}" for number, step in enumerate(skill.steps, 1)]
        sections.append("\n".join(["Exact steps ({{ and }} are literal braces):", *lines]))
    shown = {SKILL_MD, WORKFLOW_JSON} if skill.steps else {SKILL_MD}
    files = [f"- {file.path} ({file.size} bytes)" for file in skill.files if file.path not in shown]
    if files:
        sections.append("\n".join(["Files, for get_skill_file:", *files]))
    return "\n\n".join(sections)


TOOL = Tool(
    "get_skill",
    "Read a skill",
    "Read a skill that search gave: its instructions, files and lessons.",
    GetSkill,
    get_skill,
)
