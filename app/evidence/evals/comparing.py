"""Trying a model's change against the version that it changes, before it is proposed."""

from itertools import islice

from sqlalchemy import select

from app.access import Caller
from app.errors import Unavailable
from app.evidence.evals.jobs import take_step
from app.evidence.evals.read import view_of
from app.evidence.evals.runs import Subject, new_run, plan, store_run
from app.evidence.evals.summary import lock_skill, settle
from app.evidence.evals.views import Comparison, RunOptions
from app.infra.db.tables import AddedCase, Episode, EvalRun, Experience, Version
from app.infra.registry import Registry
from app.skill_format import Package, build_archive
from app.skill_format.evals import read_suite

MAX_CASES = 20
# A report may quote only the start of its task. So a case counts as seen if the model was shown
# this many of its prompt's first characters.
_TELLING_CHARACTERS = 80


def compare_on_unseen_cases(
    registry: Registry, caller: Caller, base: Version, changed: Package, seen: str
) -> Comparison | None:
    """`seen` is all that the model was shown. None if no case is left that a chat model can run."""
    subject = Subject(base.namespace_id, changed.name, changed.digest, changed.files)
    suite, seen = read_suite(changed.files, changed.name), _plain(seen)
    run = new_run(registry.chat, caller, subject, base, RunOptions())
    run.archive, key = build_archive(changed.files), (run.namespace_id, run.id)
    # Cases from episodes are normally for reviewers only. Here the registry runs the prompts itself
    # and the caller never sees them, so they are used whatever the caller's role.
    run.by_reviewer, run.request_hash = True, ""
    with registry.db.transaction() as session:
        skill = lock_skill(session, base.namespace_id, changed.name)
        reported = set(
            session.scalars(
                select(AddedCase.id)
                .join(Episode)
                .join(Experience, Experience.episode == Episode.key)
                .where(AddedCase.namespace_id == base.namespace_id)
                .where(Experience.namespace_id == base.namespace_id)
                .where(Experience.skill_id == base.skill_id, Experience.note.is_not(None))
            )
        )
        unseen = (
            (case_key, planned)
            for case_key, planned in plan(session, run, subject, suite).items()
            if planned.case.checks
            and case_key.added_id not in reported
            and _plain(planned.case.prompt)[:_TELLING_CHARACTERS] not in seen
        )
        if not (cases := dict(islice(unseen, MAX_CASES))):
            return None
        store_run(session, run, cases, ("with", "served"))
        settle(session, skill, run)
    while take_step(registry, key):
        pass
    with registry.db.read() as session:
        result = view_of(session, session.get_one(EvalRun, key))
    if not result.is_complete:
        raise Unavailable("eval_incomplete", f"The change was not proposed. {result.conclusion}")
    return result.comparisons[0]


def _plain(text: str) -> str:
    return " ".join(text.casefold().split())
