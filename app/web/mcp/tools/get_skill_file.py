import hashlib
import json

from app.access import Caller
from app.episodes.skills import record_versions
from app.infra.registry import Registry
from app.skill_format.decoding import decode, looks_binary
from app.skills.downloads import get_file
from app.text import CleanText
from app.web.mcp.lookup import Offset, SkillArguments, version_to_read
from app.web.mcp.tool import Tool
from app.web.mcp.untrusted_text import heading, page


class GetFile(SkillArguments):
    path: CleanText
    offset: Offset = 0


def get_skill_file(
    registry: Registry, caller: Caller, given: GetFile, *, finishes: bool = True
) -> str:
    skill = given.skill(registry, caller)
    number = version_to_read(registry, caller, skill, given, finishes=finishes)
    path = given.path.removeprefix("./")
    file = get_file(registry, caller, skill, number, path)
    if given.episode and number:
        used = {skill.name: number}
        record_versions(registry, caller, given.episode, skill.namespace, used, "used")
    subject = f"{json.dumps(path, ensure_ascii=False)} of {skill}"
    if file.status != "approved":
        subject += f" (warning: this version is {file.status})"
    text = decode(file.content).text
    if "\0" in text or looks_binary(text):
        return (
            f"{subject} is binary: {len(file.content)} bytes, SHA-256 "
            f"{hashlib.sha256(file.content).hexdigest()}. If you need it, download the skill with "
            f"`skillyard pull {skill}{f'@{number}' if number else ''}`."
        )
    return heading(subject) + "\n" + page(text, given.offset)


TOOL = Tool(
    "get_skill_file",
    "Read a skill's file",
    "Read a file that get_skill lists.",
    GetFile,
    get_skill_file,
)
