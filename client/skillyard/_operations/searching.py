from collections.abc import Sequence
from typing import TypedDict, Unpack

from skillyard._calls import Call, Flow, as_json, operation, parse
from skillyard.models import SearchReply


class SearchOptions(TypedDict, total=False):
    namespace: str | None
    limit: int | None
    min_confidence: float | None
    subtasks: Sequence[str] | None
    kind: str | None
    granularity: str | None
    min_utility: float | None
    max_tokens: int | None
    max_chars: int | None
    exclude: Sequence[str] | None
    installed: Sequence[str] | None
    expects_outcome: bool | None
    project: str | None
    explain: bool


class Searching:
    @operation
    def search(
        self,
        q: str,
        *,
        namespace: str | None = None,
        limit: int | None = None,
        min_confidence: float | None = None,
        subtasks: Sequence[str] | None = None,
        kind: str | None = None,
        granularity: str | None = None,
        min_utility: float | None = None,
        max_tokens: int | None = None,
        max_chars: int | None = None,
        exclude: Sequence[str] | None = None,
        episode: str | None = None,
        installed: Sequence[str] | None = None,
        expects_outcome: bool | None = None,
        project: str | None = None,
        explain: bool = False,
    ) -> Flow[SearchReply]:
        """The skills that fit the task `q`, best first. No results means that nothing fits.

        A search that names its `episode` takes part in trials, except with the skills that are
        `installed` on the agent's machine. One that names its `project` finds no skill that was
        induced in another.
        """
        return search(
            q,
            episode,
            namespace=namespace,
            limit=limit,
            min_confidence=min_confidence,
            subtasks=subtasks or None,
            kind=kind,
            granularity=granularity,
            min_utility=min_utility,
            max_tokens=max_tokens,
            max_chars=max_chars,
            exclude=exclude,
            installed=installed,
            expects_outcome=expects_outcome,
            project=project,
            explain=explain,
        )


def search(q: str, episode: str | None, **options: Unpack[SearchOptions]) -> Flow[SearchReply]:
    request = as_json({"q": q, "episode": episode, **options})
    return parse(SearchReply, (yield Call("POST", "/v1/search", content=request, writes=False)))
