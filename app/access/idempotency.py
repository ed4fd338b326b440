"""A write is one transaction, and takes effect once however often it is retried."""

from collections.abc import Callable
from datetime import timedelta
from functools import wraps
from typing import Concatenate, ParamSpec, TypeVar, get_type_hints

from pydantic import TypeAdapter
from sqlalchemy import delete, func
from sqlalchemy.orm import Session

from app.access.caller import Caller, RequestKey
from app.access.queries import CLAIM_IDEMPOTENCY_KEY, STORE_REPLY
from app.errors import Invalid, SkillyardError
from app.infra.db.database import driver_connection
from app.infra.db.tables import IdempotencyKey
from app.infra.registry import Registry

KEY_LIFETIME = timedelta(days=2)


Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def write(
    work: Callable[Concatenate[Session, Caller, Arguments], Result],
) -> Callable[Concatenate[Registry, Caller, Arguments], Result]:
    """Turn `work(session, caller, ...)` into the use case `work(registry, caller, ...)`.

    If the caller sent an idempotency key, the result commits with the change, and a retry gets
    that result back without running `work` again.
    """
    codec: TypeAdapter[Result] = TypeAdapter(get_type_hints(work)["return"])

    @wraps(work)
    def use_case(
        registry: Registry, caller: Caller, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        request = caller.request_key
        with registry.db.transaction() as session:
            if request and (earlier := _claim(session, caller, request)) is not None:
                return codec.validate_json(earlier)
            result = work(session, caller, *args, **kwargs)
            if request:
                _remember(session, caller, request, codec.dump_json(result))
            return result

    return use_case


def checks_then_writes(
    use_case: Callable[Concatenate[Registry, Caller, Arguments], Result],
) -> Callable[Concatenate[Registry, Caller, Arguments], Result]:
    """Wraps a use case that makes checks of its own before it calls a `write`.

    The first attempt may have changed what those checks see, so a retry could be refused although
    it succeeded. When the checks fail and the key has a stored reply, that reply is returned.
    """
    codec: TypeAdapter[Result] = TypeAdapter(get_type_hints(use_case)["return"])

    @wraps(use_case)
    def retriable(
        registry: Registry, caller: Caller, /, *args: Arguments.args, **kwargs: Arguments.kwargs
    ) -> Result:
        try:
            return use_case(registry, caller, *args, **kwargs)
        except SkillyardError:
            if (request := caller.request_key) is None:
                raise
            with registry.db.read() as session:
                earlier = session.get(IdempotencyKey, (caller.principal_id, request.key))
            if earlier is None or not earlier.reply or earlier.fingerprint != request.fingerprint:
                raise
            return codec.validate_json(earlier.reply)

    return retriable


def forget_old_keys(registry: Registry) -> None:
    with registry.db.transaction() as session:
        session.execute(
            delete(IdempotencyKey).where(IdempotencyKey.created_at < func.now() - KEY_LIFETIME)
        )


def _claim(session: Session, caller: Caller, request: RequestKey) -> bytes | None:
    """Records the key and returns None, or returns the reply of the key's first use.

    If the first use is still running, the insert waits until it commits.
    """
    values = [caller.principal_id, request.key, request.fingerprint]
    if driver_connection(session).execute(CLAIM_IDEMPOTENCY_KEY, values).rowcount:
        return None
    earlier = session.get_one(IdempotencyKey, (caller.principal_id, request.key))
    if earlier.fingerprint != request.fingerprint:
        raise Invalid(
            "idempotency_key_reused",
            "This Idempotency-Key was already used for a different request. Send a new one.",
        )
    return earlier.reply


def _remember(session: Session, caller: Caller, request: RequestKey, reply: bytes) -> None:
    driver_connection(session).execute(STORE_REPLY, [reply, caller.principal_id, request.key])
