"""Operations, written once for both clients.

An operation is a generator that yields what it needs done and is sent the result. `Client` does
that by blocking and `AsyncClient` by awaiting; the decorators give each the right types.
"""

import json
from collections.abc import AsyncIterator, Callable, Coroutine, Generator, Iterator, Mapping
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Concatenate, ParamSpec, Protocol, TypeVar, cast, overload
from urllib.parse import quote

from pydantic import BaseModel

from skillyard._refs import SkillLike, number_of, ref_of
from skillyard.errors import InvalidInput, ServerError
from skillyard.models import Model

P = ParamSpec("P")
T = TypeVar("T")
T_co = TypeVar("T_co", covariant=True)
M = TypeVar("M", bound=BaseModel)

PAGE_SIZE = 500
_TASK_BYTES_IN_URL = 2000


@dataclass(frozen=True)
class Call:
    """One request. The operation is sent the body of its reply, or thrown its error."""

    method: str
    path: str
    params: Mapping[str, Any] = field(default_factory=dict)
    content: bytes | None = None
    media_type: str = "application/json"
    writes: bool = True
    """False for a POST that only reads, and so needs no idempotency key."""
    slow: bool = False
    """True if the registry may work for minutes before it answers."""


Flow = Generator[Call | Callable[[], Any], Any, T]
PageFlow = Callable[[str | None], Flow[tuple[list[T], str | None]]]
"""From a cursor to that page's items and the next cursor."""


class Page(Model):
    items: list[dict[str, Any]]
    next_cursor: str | None = None


class Blocking:
    """Marks a class whose operations return their results."""


class Awaiting:
    """Marks a class whose operations return coroutines."""


class _Operation(Protocol[P, T_co]):
    @overload
    def __get__(self, client: Blocking, owner: Any) -> Callable[P, T_co]: ...
    @overload
    def __get__(self, client: Awaiting, owner: Any) -> Callable[P, Coroutine[Any, Any, T_co]]: ...


class _Listing(Protocol[P, T_co]):
    @overload
    def __get__(self, client: Blocking, owner: Any) -> Callable[P, Iterator[T_co]]: ...
    @overload
    def __get__(self, client: Awaiting, owner: Any) -> Callable[P, AsyncIterator[T_co]]: ...


def operation(describe: Callable[Concatenate[Any, P], Flow[T]]) -> _Operation[P, T]:
    return cast(_Operation[P, T], _driven_by("_run", describe))


def listing(describe: Callable[Concatenate[Any, P], PageFlow[T]]) -> _Listing[P, T]:
    return cast(_Listing[P, T], _driven_by("_iterate", describe))


def _driven_by(driver: str, describe: Callable[..., Any]) -> object:
    @wraps(describe)
    def method(client: Any, /, *args: Any, **kwargs: Any) -> Any:
        return getattr(client, driver)(describe(client, *args, **kwargs))

    return method


def get(model: type[M], path: str, /, **params: Any) -> Flow[M]:
    return parse(model, (yield Call("GET", path, params)))


def send(model: type[M], method: str, path: str, /, **body: Any) -> Flow[M]:
    return parse(model, (yield Call(method, path, content=as_json(body))))


def pages(model: type[M], path: str, /, **params: Any) -> PageFlow[M]:
    def page(cursor: str | None) -> Flow[tuple[list[M], str | None]]:
        found = yield from get(Page, path, **params, limit=PAGE_SIZE, cursor=cursor)
        return [parse(model, item) for item in found.items], found.next_cursor

    return page


def on_disk(work: Callable[[], T]) -> Flow[T]:
    """Run blocking work. `AsyncClient` does so in a thread, to keep its event loop free."""
    return cast(T, (yield work))


def as_json(fields: Mapping[str, Any], plain: Callable[[Any], object] | None = None) -> bytes:
    given = {key: value for key, value in fields.items() if value is not None}
    return json.dumps(given, default=plain or _plain).encode()


def _plain(value: object) -> object:
    """Make models serialisable, so that a part of a reply can be passed back as an argument."""
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json")
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(f"Object of type {type(value).__name__} is not JSON serializable")


def parse(model: type[M], reply: bytes | dict[str, Any]) -> M:
    try:
        if isinstance(reply, bytes):
            return model.model_validate_json(reply)
        return model.model_validate(reply)
    except ValueError as error:
        raise ServerError(
            "unexpected_reply",
            f"The reply is not the {model.__name__} that this client expects. Check that the URL "
            "is a Skillyard registry's, and that the client is not much newer than it.",
        ) from error


def segment(text: str, *, slashes: bool = False) -> str:
    """Quote `text` as one part of a URL's path. Servers route on the decoded path, so even a quoted
    slash would change the route: allow `slashes` only where the route ends in a file's path."""
    if not text or ("/" in text and not slashes):
        raise InvalidInput("invalid_name", f"{text!r} is not a name: it is empty or has a slash.")
    if text in (".", ".."):
        return text.replace(".", "%2E")
    return quote(text, safe="", errors="replace")


def skill_path(skill: SkillLike) -> str:
    ref = ref_of(skill)
    return f"/v1/skills/{segment(ref.namespace)}/{segment(ref.name)}"


def version_path(skill: SkillLike) -> str:
    return f"{skill_path(skill)}/versions/{number_of(skill):d}"


def named_path(skill: SkillLike) -> str:
    """The version's path if `skill` names one, and otherwise the skill's."""
    return skill_path(skill) if ref_of(skill).version is None else version_path(skill)


def task_in_url(task: str | None) -> str | None:
    """Proxies refuse long URLs, so send only the task's start, which is all that is embedded."""
    return task and task.encode(errors="replace")[:_TASK_BYTES_IN_URL].decode(errors="ignore")
