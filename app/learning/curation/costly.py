"""Finding skills whose trial shows that they cost more, and shows no gain."""

from collections.abc import Iterator

from sqlalchemy import ColumnElement, and_, exists, func, select
from sqlalchemy.orm import Session

from app.evidence.trials import wording
from app.evidence.trials.lookup import latest_round
from app.evidence.trials.read import view_trial
from app.evidence.trials.views import TrialView
from app.infra.db.tables import NO_SKILL, OF_TRIAL, Draw, Namespace, Skill, Trial
from app.learning.curation.suggestions import Suggestion

# A smaller rise is not worth a reviewer's time.
MIN_RISE = 0.1
# A running trial whose estimated lift in success is above this may still show a gain, so its skill
# is not yet called costly.
PROMISING_LIFT = 0.05


def find_costly(
    session: Session, namespace: Namespace, among: ColumnElement[bool]
) -> Iterator[Suggestion]:
    has_costs = exists().where(
        and_(Trial.namespace_id == Skill.namespace_id, Trial.skill_id == Skill.id),
        and_(Trial.number == Skill.served_version, Trial.baseline == NO_SKILL, OF_TRIAL),
        func.coalesce(Draw.tokens, Draw.seconds, Draw.dollars).is_not(None),
    )
    for skill in session.scalars(select(Skill).where(among, has_costs)).all():
        trial = latest_round(session, skill, skill.served_version or 0, NO_SKILL)
        if trial and (found := _suggest(skill, view_trial(session, namespace, skill, trial))):
            yield found


def _suggest(skill: Skill, trial: TrialView) -> Suggestion | None:
    rises = trial.cost.that_rose(by=MIN_RISE)
    may_gain = trial.ended_at is None and (trial.lift or 0) > PROMISING_LIFT
    if not rises or may_gain or trial.verdict == "helps":
        return None
    sentences = [
        f"In its trial, version {trial.version} costs more than no skill and shows no gain.",
        *(wording.describe_cost(name, effect) for name, effect in rises.items()),
        wording.describe_success(trial),
    ]
    return Suggestion(
        skill.id,
        "costly",
        " ".join(sentences),
        trial.model_dump(mode="json", include={"lift", "interval", "cost"}),
        basis=f"costly {skill.id}@{trial.version}",
        weight=max(effect.shown + effect.withheld for effect in rises.values()),
    )
