"""The skills that an agent finds on this machine, and the lessons that a sync left beside them."""

from contextlib import suppress
from pathlib import Path

from skillyard._agents import skills_folders
from skillyard._hooks.session import Session
from skillyard._local.memory import find_memory


def installed_skills(session: Session) -> dict[str, Path]:
    """Each skill's folder, by its name."""
    skills: dict[str, Path] = {}
    for folder in reversed(skills_folders(session.agent, session.cwd)):
        with suppress(OSError):
            found = (path for path in folder.iterdir() if (path / "SKILL.md").is_file())
            skills |= {path.name: path for path in found}
    return skills


def lessons_of(folder: Path, max_bytes: int) -> str:
    """The skill's file of lessons, cut after a whole line. Empty if it has none."""
    if (path := find_memory(folder)) is None:
        return ""
    with path.open("rb") as stream:
        stream.readline()  # The first line only marks the file as ours.
        lines = stream.read(max_bytes).rpartition(b"\n")[0]
    return f"About the skill {folder.name}:\n{lines.decode(errors='replace')}"
