from pydantic import Field

from app.access import Caller
from app.episodes.ownership import EpisodeId
from app.episodes.record import EpisodeReport, record_episode
from app.episodes.views import EpisodePath
from app.errors import NotFound
from app.infra.registry import Registry
from app.retrieval.context import ContextRequest, build_context
from app.retrieval.context.views import DEFAULT_MAX_TOKENS
from app.text import CleanText
from app.web.mcp.lookup import namespace_or_own
from app.web.mcp.steps import Seen
from app.web.mcp.tool import Arguments, Tool
from app.wire import Reference


class GetContext(Arguments):
    episode: EpisodeId = Field(description="Your id for this task, or one handed to you.")
    task: CleanText | None = Field(None, description="Needed the first time.")
    observation: Seen | None = Field(None, description="What you see now.")
    subtask: CleanText | None = None
    max_tokens: int = Field(DEFAULT_MAX_TOKENS, ge=100, le=1_000_000)
    namespace: Reference | None = None


def get_context(registry: Registry, caller: Caller, given: GetContext) -> str:
    path = EpisodePath(namespace_or_own(registry, caller, given.namespace), given.episode)
    request = ContextRequest(**given.model_dump(include={"observation", "subtask", "max_tokens"}))
    try:
        return build_context(registry, caller, path, request).prompt
    except NotFound as error:
        if error.code != "episode_not_found" or given.task is None:
            raise
    record_episode(registry, caller, path, EpisodeReport(task=given.task))
    return build_context(registry, caller, path, request).prompt


TOOL = Tool(
    "get_context",
    "Get context",
    "Start or resume a long task: get your notes, and workflows and rules that fit.",
    GetContext,
    get_context,
    role="agent",
)
