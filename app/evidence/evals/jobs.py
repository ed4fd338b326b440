"""The steps that the registry's own model takes, and forgetting runs that led nowhere."""

import time
from datetime import timedelta
from uuid import UUID

from sqlalchemy import delete, exists, func, update

from app.access import Caller
from app.errors import Gone, NotFound, TooLarge, Unavailable
from app.evidence.evals.judging import Judgement
from app.evidence.evals.steps import continue_later, open_attempts, record_result, steps_for
from app.evidence.evals.views import EvalStep, StepResult
from app.infra.db.tables import EvalRun, Version
from app.infra.providers.chat import BadReply, Chat
from app.infra.registry import Registry
from app.prompts import estimate_tokens

# A job works for this long and then queues the rest, so other jobs and a shutdown get their turn.
WORK_SECONDS = 2.0
UNPUBLISHED_LIFETIME = timedelta(days=30)


def advance_eval(registry: Registry, *, namespace_id: int, id: str) -> None:
    key, deadline = (namespace_id, UUID(id)), time.monotonic() + WORK_SECONDS
    while take_step(registry, key):
        if time.monotonic() > deadline:
            with registry.db.transaction() as session:
                if run := session.get(EvalRun, key):
                    continue_later(session, run)
            return


def take_step(registry: Registry, key: tuple[int, UUID]) -> bool:
    """False if the registry has no step to take, or had to stop the run."""
    try:
        with registry.db.read() as session:
            if (run := session.get(EvalRun, key)) is None:
                return False
            if (attempt := session.scalar(open_attempts(run, for_registry=True).limit(1))) is None:
                return False
            if (chat := registry.chat) is None:
                raise Unavailable("no_chat_model", "The worker has no SKILLYARD_CHAT_URL.")
            if run.max_tokens and run.summary["spent_tokens"] >= run.max_tokens:
                raise TooLarge("budget_spent", "Its budget of tokens is spent.")
            caller = Caller(run.principal_id, run.principal.name, "reviewer", key[:1])
            (step,) = steps_for(registry, session, caller, run, [attempt], chat.input_bytes)
        record_result(registry, run, step.position, _ask(chat, step), by_registry=True)
    except (Unavailable, TooLarge, NotFound, Gone) as error:
        with registry.db.transaction() as session:
            running = update(EvalRun).filter_by(namespace_id=key[0], id=key[1], state="running")
            session.execute(running.values(state="stopped", stop_reason=error.detail))
        return False
    return True


def forget_old_evals(registry: Registry) -> None:
    is_published = exists().where(
        Version.namespace_id == EvalRun.namespace_id, Version.digest == EvalRun.digest
    )
    is_old = EvalRun.created_at < func.now() - UNPUBLISHED_LIFETIME
    with registry.db.transaction() as session:
        session.execute(delete(EvalRun).where(is_old, ~is_published | (EvalRun.state != "done")))


def _ask(chat: Chat, step: EvalStep) -> StepResult:
    """An input that the model refuses is an error of this attempt. An outage stops the run."""
    started = time.monotonic()
    try:
        text, tokens = chat.answer(step.messages, Judgement if step.kind == "judging" else None)
    except (BadReply, TooLarge) as error:
        return StepResult(kind=step.kind, error=error.detail)
    if not text.strip():
        return StepResult(kind=step.kind, error="The model's reply is empty.", tokens=tokens)
    if tokens is None:
        tokens = estimate_tokens("".join([text, *(each["content"] for each in step.messages)]))
    return StepResult(
        kind=step.kind, output=text, tokens=tokens, seconds=time.monotonic() - started
    )
