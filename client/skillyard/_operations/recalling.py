from collections.abc import Mapping, Sequence
from typing import Any

from skillyard._calls import Call, Flow, as_json, operation, parse
from skillyard.models import RecallReply, ToolCall


class Recalling:
    @operation
    def recall(
        self,
        observation: str | Mapping[str, Any] | Sequence[Any],
        goal: str,
        *,
        previous_action: str | Mapping[str, Any] | ToolCall | None = None,
        namespace: str | None = None,
        episode: str | None = None,
        limit: int | None = None,
        min_similarity: float | None = None,
    ) -> Flow[RecallReply]:
        """The actions taken in states like `observation`, best first. None if it is unfamiliar.

        `episode` is your own run, whose steps are left out.
        """
        request = {
            "observation": observation,
            "goal": goal,
            "previous_action": previous_action,
            "namespace": namespace,
            "episode": episode,
            "limit": limit,
            "min_similarity": min_similarity,
        }
        reply = yield Call("POST", "/v1/recall", content=as_json(request), writes=False)
        return parse(RecallReply, reply)
