"""Example skills, published and approved like any others."""

from pathlib import Path

from app.access import DEFAULT_NAMESPACE
from app.access.operator import act_as
from app.errors import NotFound
from app.infra.db.paging import PageRequest
from app.infra.installation import shipped_folder
from app.infra.registry import Registry
from app.skill_format import File, Limits, build_archive, from_archive
from app.skills.lookup import SkillPath
from app.skills.publish import publish
from app.skills.read import list_versions
from app.skills.review import Verdict, decide_one

EXAMPLE_AUTHOR = "skillyard-examples"
EXAMPLE_SEARCH = "my git rebase stopped with conflicts"


def load_examples(registry: Registry) -> None:
    """Skips a skill whose name is in use, so that a restart overwrites nobody's changes."""
    caller = act_as(registry, EXAMPLE_AUTHOR)
    limits = Limits.from_settings(registry.settings)
    examples = shipped_folder(in_wheel="_examples", in_checkout="examples/skills")
    for skill_md in sorted(examples.glob("*/SKILL.md")):
        package = from_archive(build_archive(_read_folder(skill_md.parent)), limits)
        path = SkillPath(DEFAULT_NAMESPACE, package.name)
        try:
            newest = list_versions(registry, caller, path, PageRequest(limit=1)).items[0]
            if newest.author != EXAMPLE_AUTHOR or newest.status != "pending":
                continue
        except NotFound:
            pass
        published = publish(registry, caller, DEFAULT_NAMESPACE, package)
        if published.status == "pending":
            approval = Verdict(decision="approve", comment="An example that ships with Skillyard.")
            decide_one(registry, caller, path, published.version, approval)


def _read_folder(folder: Path) -> list[File]:
    files = []
    for path in folder.rglob("*"):
        if path.is_file() and "__pycache__" not in path.parts:
            content = path.read_bytes()
            # Not every installer keeps a wheel's executable bits.
            executable = content.startswith(b"#!")
            files.append(File(path.relative_to(folder).as_posix(), content, executable))
    return files
