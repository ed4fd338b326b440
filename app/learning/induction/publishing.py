"""Publishing a method's drafts, so that doing it again changes nothing."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, count

from sqlalchemy import BigInteger, Integer, cast, column, literal, select, union_all, values
from sqlalchemy.dialects.postgresql import insert
from sqlalchemy.orm import Session

from app.access import Caller
from app.errors import Conflict, Invalid, TooLarge
from app.infra.db.tables import (
    Episode,
    InducedSkill,
    InducedVersion,
    Induction,
    Skill,
    Version,
    VersionKey,
    VersionSource,
)
from app.infra.registry import Registry
from app.learning.induction.batch import Batch
from app.learning.induction.drafts import MAX_SOURCES, Pin, SkillDraft, Source
from app.learning.induction.earlier_skills import EarlierSkill, match_drafts
from app.learning.induction.fates import record_fates
from app.learning.induction.lessons import lessons_in, with_lessons
from app.learning.induction.sources import sources_of
from app.skill_format import SKILL_MD, Limits, read_body
from app.skills.origins import Origin
from app.skills.publish import publish
from app.skills.storage import load_files
from app.skills.submission import Submission
from app.text import counted

# A skill whose steps are unchanged is published again only if its support grew by this factor.
SUPPORT_GROWTH = 1.5


@dataclass
class Publisher:
    registry: Registry
    inducer: Caller
    namespace: str
    induction: Induction
    batch: Batch
    # How many drafts were `unchanged`, and how many `skipped`.
    tally: Counter[str] = field(default_factory=Counter)
    _pins: dict[str, Pin] = field(default_factory=dict)

    def publish_drafts(self, drafts: Sequence[SkillDraft]) -> None:
        """The drafts must be ordered so that a workflow comes after those that it calls."""
        matches = match_drafts(drafts, self.batch.earlier_skills)
        if self.batch.options.method == "mining":
            record_fates(self.registry, self.batch, drafts, matches)
        found_again = {skill.name for skill in matches.values()}
        room = self.batch.options.max_workflows - sum(
            skill.kind == "workflow" and skill.standing in ("open", "edited")
            for skill in self.batch.earlier_skills
            if skill.name in found_again or skill.standing == "edited"
        )
        for draft in drafts:
            earlier = matches.get(draft.key)
            takes_room = draft.kind == "workflow" and not (earlier and earlier.kind)
            if (takes_room and room <= 0) or not draft.calls <= self._pins.keys():
                self.tally["skipped"] += 1
                continue
            room -= takes_room
            try:
                self.tally[self._publish_draft(draft, earlier or self._reserve_name(draft))] += 1
            except (Conflict, Invalid, TooLarge):
                # Someone changed the skill or a callee just now, or the draft is over a limit.
                self.tally["skipped"] += 1

    def _publish_draft(self, draft: SkillDraft, earlier: EarlierSkill) -> str:
        if earlier.standing != "open":
            return "skipped"
        substance = draft.substance(self._pins)
        if (
            earlier.number
            and substance == earlier.substance
            and draft.support < SUPPORT_GROWTH * earlier.support
        ):
            with self.registry.db.transaction() as session:
                store_sources(
                    session, self._key(session, earlier.name, earlier.number), draft.sources
                )
            self._pins[draft.key] = Pin(earlier.name, earlier.number)
            return "unchanged"

        episodes = len({source.episode_id for source in draft.sources})
        tasks = counted(draft.support, "task")
        origin = Origin(
            method="induction",
            reasons=[f"Induced from {counted(episodes, 'episode')} of {tasks}."],
            base_version=earlier.number,
            weight=episodes,
        )
        submission = Submission(name=earlier.name, **draft.fields(self._pins))
        draft = self._with_earlier_lessons(draft, earlier, submission)
        package = submission.to_package(Limits.from_settings(self.registry.settings))
        published = publish(
            self.registry,
            self.inducer,
            self.namespace,
            package,
            earlier.newest_version,
            draft.author_model,
            origin,
        )
        with self.registry.db.transaction() as session:
            version = self._key(session, earlier.name, published.version)
            induced = session.get_one(InducedSkill, (version.namespace_id, earlier.name))
            induced.key, induced.traits = draft.key, sorted(draft.traits)
            induced.number, induced.substance = version.number, substance
            induced.support = draft.support
            made = version._asdict() | {"induction_id": self.induction.id}
            session.execute(insert(InducedVersion).on_conflict_do_nothing(), made)
            store_sources(session, version, draft.sources)
        self._pins[draft.key] = Pin(earlier.name, published.version)
        return "unchanged" if published.version == earlier.number else "published"

    def _with_earlier_lessons(
        self, draft: SkillDraft, earlier: EarlierSkill, submission: Submission
    ) -> SkillDraft:
        """Copies the lessons that a model added to the earlier version into `submission`.

        The returned draft also has that version's sources and author model.
        """
        if earlier.number is None:
            return draft
        with self.registry.db.read() as session:
            version = self._key(session, earlier.name, earlier.number)
            files = load_files(session, version, only=SKILL_MD)
            if not (lessons := files and lessons_in(read_body(files[0].content))):
                return draft
            submission.body = with_lessons(submission.body, lessons)
            return replace(
                draft,
                sources=[*draft.sources, *sources_of(session, version)],
                author_model=session.get_one(Version, version).author_model,
            )

    def _reserve_name(self, draft: SkillDraft) -> EarlierSkill:
        namespace_id = self.batch.namespace_id
        numbered = (f"{draft.names[0][:58].rstrip('-')}-{number}" for number in count(2))
        # A mined name states the skill's goal. If the name is taken, a skill for that goal exists
        # already, so a numbered name would only add a duplicate.
        names = (
            draft.names if self.batch.options.method == "mining" else chain(draft.names, numbered)
        )
        with self.registry.db.transaction() as session:
            name = next((name for name in names if _is_free(session, namespace_id, name)), None)
            if name is None:
                raise Conflict("name_taken", f"Another skill is named {draft.names[0]}.")
            session.add(
                InducedSkill(
                    namespace_id=namespace_id,
                    name=name,
                    method=self.batch.options.method,
                    key=draft.key,
                    traits=sorted(draft.traits),
                    project=draft.project,
                    is_standing=draft.is_standing,
                )
            )
        return EarlierSkill(name, draft.key, draft.traits)

    def _key(self, session: Session, name: str, number: int) -> VersionKey:
        skill_id = select(Skill.id).filter_by(namespace_id=self.batch.namespace_id, name=name)
        return VersionKey(self.batch.namespace_id, session.scalars(skill_id).one(), number)


def _is_free(session: Session, namespace_id: int, name: str) -> bool:
    holders = (
        select(table.name).filter_by(namespace_id=namespace_id, name=name)
        for table in (Skill, InducedSkill)
    )
    return session.scalar(union_all(*holders)) is None


def store_sources(session: Session, version: VersionKey, sources: Sequence[Source]) -> None:
    if not sources:
        return
    spans = values(*(column(name, BigInteger) for name in Source._fields), name="spans").data(
        list(sources[:MAX_SOURCES])
    )
    # An episode may have been deleted since it was read.
    living = (
        select(
            *map(literal, version),
            Episode.id,
            cast(spans.c.first_step, Integer),
            cast(spans.c.last_step, Integer),
        )
        .where(Episode.namespace_id == version.namespace_id, Episode.id == spans.c.episode_id)
        .with_for_update(read=True, key_share=True, of=Episode)
    )
    columns = [*VersionKey._fields, *Source._fields]
    session.execute(insert(VersionSource).from_select(columns, living).on_conflict_do_nothing())
