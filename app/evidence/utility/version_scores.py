"""One version's scores: reading them, and computing them at once for its publisher."""

from datetime import datetime

from pydantic import BaseModel, Field
from sqlalchemy import func, select

from app.access import Caller
from app.errors import Unavailable
from app.evidence.utility import storage
from app.evidence.utility.queries import PUBLISHED_SCORES
from app.evidence.utility.sample import count_sampled, load_sample
from app.evidence.utility.vectors import embed_descriptions
from app.infra.db.tables import EmbeddingModel, Utility, UtilityVerdict, Version
from app.infra.registry import Registry
from app.skill_format import Package
from app.skills.lookup import SkillPath, find_content, find_skill, versions_of, visible_to
from app.skills.publish import Published, publish
from app.skills.search_index.models import Model, active_model
from app.skills.views import VersionRef
from app.wire import VersionNumber


class UtilityQuery(BaseModel):
    version: VersionNumber | None = Field(
        None, description="By default the served one, or else the newest that you may read."
    )


class UtilityView(VersionRef):
    specificity: float | None = None
    abstractness: float | None = None
    utility: float | None = Field(None, description="Specificity times abstractness.")
    reach: float | None = Field(None, description="The share of tasks that it bears on.")
    verdict: UtilityVerdict = "unknown"
    task_count: int = Field(description="The tasks that it was scored against, or would be.")
    model: str | None = Field(None, description="The embedding model that the scores came from.")
    corpus_digest: str | None = Field(None, description="Scores with equal digests are comparable.")
    scored_at: datetime | None = None


def get_utility(
    registry: Registry, caller: Caller, path: SkillPath, number: int | None = None
) -> UtilityView:
    with registry.db.read() as session:
        skill = find_skill(session, caller, path)
        newest = select(func.max(Version.number)).where(versions_of(skill), visible_to(caller))
        number = number or skill.served_version or session.scalar(newest)
        version = find_content(session, caller, skill, number)
        named = {"namespace": path.namespace, "name": skill.name, "version": version.number}
        if scores := session.get(Utility, version.key):
            model = session.get_one(EmbeddingModel, scores.model_id).spec["model"]
            return UtilityView.model_validate(vars(scores) | named | {"model": model})
    return UtilityView(**named, task_count=count_sampled(registry, skill.namespace_id))


def publish_and_score(
    registry: Registry,
    caller: Caller,
    namespace_name: str | None,
    package: Package,
    base_version: int | None,
    author_model: str | None,
) -> Published:
    """An author's publish, whose reply includes the version's utility.

    `app.skills` is a lower layer than scoring, so `publish` itself only queues a job for that.
    """
    published = publish(registry, caller, namespace_name, package, base_version, author_model)
    return _with_utility(registry, published)


def _with_utility(registry: Registry, published: Published) -> Published:
    """A version that cannot be scored now is left to the job that its publish queued."""
    names = {"namespace": published.namespace, "name": published.name, "number": published.version}
    with registry.db.driver() as connection:
        row = connection.execute(PUBLISHED_SCORES, names).fetchone()
    if row is None:
        return published
    namespace_id, skill_id, model_id, digest, utility, verdict, description = row
    if verdict is None:
        model = active_model(registry)
        key = storage.Numbered(skill_id, published.version)
        if model.id != model_id:
            return published
        utility, verdict = _score_now(registry, model, namespace_id, digest, key, description)
    return published.model_copy(update={"utility": utility, "utility_verdict": verdict})


def _score_now(
    registry: Registry,
    model: Model,
    namespace_id: int,
    digest: str,
    key: storage.Numbered,
    description: str,
) -> tuple[float | None, UtilityVerdict]:
    sample = load_sample(registry, model, namespace_id, digest)
    if sample is None:
        return None, "unknown"
    try:
        vectors = embed_descriptions(registry, model, [description])
    except Unavailable:
        return None, "unknown"
    (score,) = sample.scorer.score(vectors)
    with registry.db.driver() as connection, connection.transaction():
        # The job recomputes a score that a crash loses, so the publisher need not wait for disk.
        connection.execute("SET LOCAL synchronous_commit = off")
        storage.write_vector(connection, namespace_id, model.id, key, vectors[0])
        storage.write_scores(connection, namespace_id, sample, [key], [score], replace=False)
    return score.utility, score.verdict
