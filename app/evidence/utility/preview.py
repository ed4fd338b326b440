"""The report on skills and tasks that come with the request. It stores nothing."""

from functools import partial
from pathlib import PurePosixPath

from pydantic import Field

from app.access import Caller, find_namespace
from app.errors import SkillyardError, TooLarge
from app.evidence.utility.formula import MIN_TASKS, Scorer
from app.evidence.utility.read import coverage_of, current_sample
from app.evidence.utility.report import (
    DEFAULT_LIMIT,
    MAX_EXAMINED_TASKS,
    ListLimit,
    Report,
    ScoredSkill,
    UnansweredBySkills,
    build_report,
    find_coverage,
)
from app.evidence.utility.sample import count_sampled
from app.evidence.utility.vectors import cosines_for, embed_descriptions, embed_tasks
from app.infra.registry import Registry
from app.skill_format import Granularity, Kind, Limits, from_markdown
from app.skills.draft import searchable_text
from app.skills.search_index import SkillText
from app.skills.search_index.models import Model, active_model
from app.skills.submission import SubmittedFile
from app.tasks.corpus.manage import TaskList, distinct_tasks
from app.text import CleanText, clean_text
from app.wire import Reference, Reply, RequestBody, example


class DescribedSkill(RequestBody):
    name: CleanText
    description: CleanText
    kind: Kind = "text"
    granularity: Granularity | None = None


class SkillFile(SubmittedFile):
    name: str | None = Field(None, description="Overrides the name in the file.")
    folder: str | None = Field(None, description="The name if it has none; by default from `path`.")


class PreviewRequest(RequestBody):
    model_config = example(
        skills=[{"name": "retry-after-429", "description": "Retry a rate-limited HTTP call."}]
    )

    skills: list[DescribedSkill] = Field(default=[])
    files: list[SkillFile] = Field([], description="SKILL.md files, read as a publish would.")
    tasks: TaskList | None = Field(None, description="By default, the namespace's own.")
    namespace: Reference | None = Field(None, description="Only used without `tasks`.")
    limit: ListLimit = DEFAULT_LIMIT


class Unreadable(Reply):
    path: str
    code: str
    message: str


class Preview(Report):
    scores: list[ScoredSkill] = Field(description="Of every skill, in the order sent.")
    unreadable: list[Unreadable] = Field(description="Files that a publish would refuse.")


def preview(
    registry: Registry, caller: Caller, request: PreviewRequest, search: UnansweredBySkills
) -> Preview:
    caller.require("agent")
    check_size(registry, len(request.skills) + len(request.files) + len(set(request.tasks or ())))
    model = active_model(registry)
    skills, texts, unreadable = _read_skills(registry, request)
    unanswered = partial(search, registry, texts)
    coverage = None
    if request.tasks is None:
        with registry.db.read() as session:
            namespace_id = find_namespace(session, caller, request.namespace).id
        task_count = count_sampled(registry, namespace_id)
        if sample := current_sample(registry, model, namespace_id):
            skills = _score(registry, model, sample.scorer, skills)
            coverage = coverage_of(
                registry, caller, namespace_id, sample, unanswered, request.limit
            )
    else:
        tasks = list(distinct_tasks(registry.settings, request.tasks).values())
        task_count = len(tasks)
        if task_count >= MIN_TASKS:
            # Bulk work waits minutes for an endpoint, so first see quickly that it answers at all.
            embed_descriptions(registry, model, ["ready"])
            scorer = Scorer(embed_tasks(registry, model, tasks), cosines_for(model))
            skills = _score(registry, model, scorer, skills)
            examined = dict(enumerate(tasks[:MAX_EXAMINED_TASKS]))
            coverage = find_coverage(scorer, examined, unanswered, request.limit)
    report = build_report(
        skills, coverage, model=model.spec.model, task_count=task_count, limit=request.limit
    )
    return Preview(**dict(report), scores=skills, unreadable=unreadable)


def check_size(registry: Registry, texts: int) -> None:
    if texts > (limit := registry.settings.max_preview_texts):
        raise TooLarge(
            "preview_too_large",
            f"This has {texts:,} skills and tasks, and a preview takes {limit:,} "
            "(SKILLYARD_MAX_PREVIEW_TEXTS). Send a part, or import them into a spare namespace.",
        )


def _read_skills(
    registry: Registry, request: PreviewRequest
) -> tuple[list[ScoredSkill], list[SkillText], list[Unreadable]]:
    limits = Limits.from_settings(registry.settings)
    skills = [ScoredSkill.model_validate(skill) for skill in request.skills]
    texts = [SkillText(skill.name, None, skill.description, "", "") for skill in skills]
    unreadable = []
    for file in request.files:
        path = clean_text(file.path)
        try:
            folder = file.folder or PurePosixPath(path).parent.name or None
            package = from_markdown(file.decode().content, limits, name=file.name, folder=folder)
        except SkillyardError as error:
            unreadable.append(Unreadable(path=path, code=error.code, message=error.detail))
        else:
            skill = ScoredSkill.model_validate(package)
            skills.append(skill.model_copy(update={"description": package.full_description}))
            texts.append(searchable_text(package))
    return skills, texts, unreadable


def _score(
    registry: Registry, model: Model, scorer: Scorer, skills: list[ScoredSkill]
) -> list[ScoredSkill]:
    descriptions = [skill.description for skill in skills]
    vectors = embed_descriptions(registry, model, descriptions, patient=True)
    scored = zip(skills, scorer.score(vectors), strict=True)
    return [skill.model_copy(update=score._asdict()) for skill, score in scored]
