"""Each project's induced skills, and the patches that wait to be merged into them."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from sqlalchemy import select
from sqlalchemy.orm import Session

from app.infra.db.tables import Episode, ModelReading, Skill, Version, VersionKey, VersionSource
from app.infra.registry import Registry
from app.learning.induction.batch import Batch
from app.learning.induction.drafts import fingerprint
from app.learning.induction.earlier_skills import EarlierSkill
from app.learning.induction.with_model.patches import Patch
from app.learning.induction.with_model.unread import IS_CODING_SESSION, TURNS
from app.skill_format import SKILL_MD, read_body
from app.skills.lookup import OF_SKILL
from app.skills.storage import load_files

_TRAIT = "project:"


@dataclass(frozen=True)
class ProjectSkill:
    earlier: EarlierSkill
    version: VersionKey
    description: str
    body: str

    @property
    def is_open(self) -> bool:
        return self.earlier.standing == "open"


class WaitingPatch(NamedTuple):
    episode_id: int
    # The key of its turn.
    stretch: str
    patch: Patch


def project_trait(project: str | None) -> str:
    """The trait by which a skill that a model created keeps its project after episodes expire."""
    return _TRAIT + fingerprint(project)


def is_project_skill(skill: EarlierSkill) -> bool:
    return any(trait.startswith(_TRAIT) for trait in skill.traits)


class Library:
    def __init__(self, registry: Registry, batch: Batch) -> None:
        self._skills: dict[str, dict[str, ProjectSkill]] = defaultdict(dict)
        self._proposed: dict[str | None, dict[str, str]] = defaultdict(dict)
        with registry.db.read() as session:
            for earlier in (*batch.mined_skills, *batch.earlier_skills):
                self._load(session, batch.namespace_id, earlier)
            self.waiting = _waiting_patches(session, batch.namespace_id)
        self.note_proposed([one.patch for one in self.waiting])

    def skills(self, project: str | None) -> dict[str, ProjectSkill]:
        return self._skills[project_trait(project)]

    def summaries(self, project: str | None) -> dict[str, str]:
        """Proposed skills are listed as well, so that the next turn does not coin another name."""
        skills = self.skills(project)
        known = {
            name: f"{one.description} {one.body}" for name, one in skills.items() if one.is_open
        }
        proposed = reversed(self._proposed[project].items())
        return known | {name: lesson for name, lesson in proposed if name not in skills}

    def note_proposed(self, patches: Sequence[Patch]) -> None:
        for patch in patches:
            self._proposed[patch.project].setdefault(patch.skill, patch.lesson)

    def _load(self, session: Session, namespace_id: int, earlier: EarlierSkill) -> None:
        version = session.scalar(
            select(Version)
            .join(Skill, OF_SKILL)
            .where(Skill.namespace_id == namespace_id, Skill.name == earlier.name)
            .where(Version.number == (earlier.number or earlier.newest_version))
        )
        if version is None or (trait := _trait_of(session, earlier, version.key)) is None:
            return
        files = load_files(session, version.key, only=SKILL_MD)
        body = read_body(files[0].content) if files else ""
        self._skills[trait][earlier.name] = ProjectSkill(
            earlier, version.key, version.description, body
        )


def _trait_of(session: Session, earlier: EarlierSkill, version: VersionKey) -> str | None:
    """A skill that names no project belongs to one if all coding sessions behind it do."""
    if is_project_skill(earlier):
        return next(trait for trait in earlier.traits if trait.startswith(_TRAIT))
    if earlier.project:
        return project_trait(earlier.project)
    of_version = select(VersionSource).filter_by(**version._asdict()).join(Episode)
    of_sessions = of_version.with_only_columns(Episode.project).where(IS_CODING_SESSION)
    projects = session.scalars(of_sessions.distinct()).all()
    return project_trait(projects[0]) if len(projects) == 1 else None


def _waiting_patches(session: Session, namespace_id: int) -> list[WaitingPatch]:
    readings = session.scalars(
        select(ModelReading)
        .filter_by(namespace_id=namespace_id, method=TURNS)
        .where(ModelReading.notes != [])
        .order_by(ModelReading.created_at)
    )
    return [
        WaitingPatch(reading.episode_id, reading.stretch, Patch.model_validate(note))
        for reading in readings
        for note in reading.notes
    ]
