"""What a sync and the start hook both know about withdrawn skills."""

import os
from itertools import count
from pathlib import Path

# Only these error codes remove a skill from a folder. A 404 from a proxy, or for a token that
# cannot read the namespace, says nothing about the skill.
WITHDRAWN_CODES = {"skill_not_found", "not_served", "version_not_found", "version_purged"}


def set_aside_folder(skills_folder: Path) -> Path:
    """Where a withdrawn skill goes if the user has changed it. No agent looks for skills there."""
    return skills_folder.with_name(f"withdrawn-{skills_folder.name}")


def move_aside(skill: Path) -> Path:
    aside = set_aside_folder(skill.absolute().parent)
    aside.mkdir(exist_ok=True)
    places = (aside / (f"{skill.name}-{n}" if n > 1 else skill.name) for n in count(1))
    return skill.rename(next(place for place in places if not os.path.lexists(place)))
