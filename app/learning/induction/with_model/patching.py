"""From waiting patches to published skills: sort them by skill, merge, and publish."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from sqlalchemy.dialects.postgresql import insert

from app.errors import Conflict, Invalid, TooLarge
from app.infra.db.tables import InducedSkill, InducedVersion, ModelReading
from app.infra.providers.chat import Chat
from app.learning.induction.drafts import SkillDraft, Source, fingerprint
from app.learning.induction.lessons import lessons_in, with_lessons
from app.learning.induction.publishing import Publisher, store_sources
from app.learning.induction.sources import sources_of
from app.learning.induction.with_model.allowance import Allowance
from app.learning.induction.with_model.merging import find_groups
from app.learning.induction.with_model.patch_merging import Merged, merge_patches
from app.learning.induction.with_model.project_skills import (
    Library,
    ProjectSkill,
    WaitingPatch,
    project_trait,
)
from app.learning.induction.with_model.unread import TURNS
from app.skill_format import Limits
from app.skill_format.names import slug_of_name
from app.skill_format.revising import revised
from app.skills.origins import Origin
from app.skills.publish import publish
from app.skills.storage import load_files
from app.text import counted

# A new skill needs patches from this many sessions. Until then its patches wait.
MIN_SESSIONS = 2


@dataclass(frozen=True)
class _Target:
    project: str | None
    name: str
    # None for a skill that does not exist yet.
    skill: ProjectSkill | None
    patches: list[WaitingPatch]


def publish_patches(chat: Chat, publisher: Publisher) -> None:
    registry, batch = publisher.registry, publisher.batch
    allowance = Allowance(registry, batch)
    for target in _targets(publisher, Library(registry, batch)):
        if target.skill and not target.skill.is_open:
            publisher.tally["skipped"] += 1
            _forget(publisher, target.patches)
            continue
        allowance.begin_step()
        merged = _merge(chat, allowance, target)
        if merged.used:
            _publish(publisher, chat.model, target, merged)
        _forget(publisher, target.patches[: merged.shown])


def _targets(publisher: Publisher, library: Library) -> Iterator[_Target]:
    by_project: dict[str | None, list[WaitingPatch]] = defaultdict(list)
    for waiting in library.waiting:
        by_project[waiting.patch.project].append(waiting)
    for project, patches in by_project.items():
        skills = library.skills(project)
        for name, group in _by_skill(publisher, project, skills, patches).items():
            # Corrections come first, in case not all patches fit into one request.
            group.sort(key=lambda one: not one.patch.is_correction)
            yield _Target(project, name, skills.get(name), group)


def _by_skill(
    publisher: Publisher,
    project: str | None,
    skills: dict[str, ProjectSkill],
    patches: Sequence[WaitingPatch],
) -> dict[str, list[WaitingPatch]]:
    """Groups patches by skill, treating names with the same meaning as one skill.

    A person's correction whose skill cannot take it, for lack of sessions or because people changed
    the skill, goes to the project's conventions skill.
    """
    names = list(dict.fromkeys([*skills, *(one.patch.skill for one in patches)]))
    leaders = find_groups(publisher.registry, [n.replace("-", " ") for n in names], len(skills))
    groups: dict[str, list[WaitingPatch]] = defaultdict(list)
    for one in patches:
        groups[names[leaders[names.index(one.patch.skill)]]].append(one)

    key = _key(project, _conventions(project))
    taken = (name for name, skill in skills.items() if skill.earlier.key == key)
    conventions = next(taken, _conventions(project))
    ready: dict[str, list[WaitingPatch]] = defaultdict(list)
    for name, group in groups.items():
        is_supported = len({one.episode_id for one in group}) >= MIN_SESSIONS
        takes_patches = skills[name].is_open if name in skills else is_supported
        for one in group:
            if one.patch.is_correction and not takes_patches:
                ready[conventions].append(one)
            elif takes_patches or name in skills:
                ready[name].append(one)
    return ready


def _merge(chat: Chat, allowance: Allowance, target: _Target) -> Merged:
    body = target.skill.body if target.skill else ""
    patches = [one.patch for one in target.patches]
    return merge_patches(chat, allowance, target.name, body, patches)


def _publish(publisher: Publisher, model: str, target: _Target, merged: Merged) -> None:
    used = [target.patches[at] for at in sorted(merged.used)]
    sources = [Source(one.episode_id, one.patch.first_step, one.patch.last_step) for one in used]
    if target.skill is None:
        draft = _new_skill(model, target, merged, sources)
        replace(publisher, batch=replace(publisher.batch, earlier_skills=[])).publish_drafts(
            [draft]
        )
    elif set(merged.lessons) == set(lessons_in(target.skill.body)):
        publisher.tally["unchanged"] += 1
    else:
        try:
            _revise(publisher, model, target.skill, merged.lessons, sources)
            publisher.tally["published"] += 1
        except (Conflict, Invalid, TooLarge):
            # Someone changed the skill just now, or it would be over a limit.
            publisher.tally["skipped"] += 1


def _new_skill(model: str, target: _Target, merged: Merged, sources: list[Source]) -> SkillDraft:
    project, description = target.project, merged.description
    if target.name == _conventions(project):
        description = (
            "Follow the conventions that this project's developers have asked agents for. "
            "Use before changing its code."
        )
    return SkillDraft(
        key=_key(project, target.name),
        names=[target.name, slug_of_name(f"{target.name} in {project or 'project'}")],
        description=f"{description} It is for {project} only." if project else description,
        body=with_lessons("", merged.lessons),
        author_model=model,
        sources=sources,
        support=len({source.episode_id for source in sources}),
        traits=frozenset([project_trait(project)]),
        project=project,
    )


def _revise(
    publisher: Publisher, model: str, skill: ProjectSkill, lessons: list[str], sources: list[Source]
) -> None:
    """Only the lessons change. The miner's fingerprint stays, so it sees no cause to revise."""
    registry, name = publisher.registry, skill.earlier.name
    with registry.db.read() as session:
        files, before = load_files(session, skill.version), sources_of(session, skill.version)
    limits = Limits.from_settings(registry.settings)
    package = revised(files, limits, name=name, body=with_lessons(skill.body, lessons))
    reason = f"{model} merged lessons from {counted(len(sources), 'turn')} of coding sessions."
    origin = Origin(
        method="induction", reasons=[reason], base_version=skill.version.number, weight=len(sources)
    )
    newest = skill.earlier.newest_version
    done = publish(registry, publisher.inducer, publisher.namespace, package, newest, model, origin)
    version = skill.version._replace(number=done.version)
    with registry.db.transaction() as session:
        session.get_one(InducedSkill, (version.namespace_id, name)).number = version.number
        made = version._asdict() | {"induction_id": publisher.induction.id}
        session.execute(insert(InducedVersion).on_conflict_do_nothing(), made)
        store_sources(session, version, [*sources, *before])


def _forget(publisher: Publisher, patches: Sequence[WaitingPatch]) -> None:
    """A merged patch is removed, so that purging a skill leaves no copy of its text."""
    with publisher.registry.db.transaction() as session:
        for one in patches:
            key = (publisher.batch.namespace_id, one.episode_id, TURNS, one.stretch)
            if reading := session.get(ModelReading, key):
                reading.notes = [note for note in reading.notes if note != one.patch.model_dump()]


def _conventions(project: str | None) -> str:
    return slug_of_name(f"follow {(project or 'project').rpartition('/')[2]} conventions")


def _key(project: str | None, name: str) -> str:
    return fingerprint([project, name])
