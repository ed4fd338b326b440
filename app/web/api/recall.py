from app.retrieval.recall import RecallReply, RecallRequest, recall
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

router = authenticated_router("recall")


@router.post("/recall")
def recall_actions(
    registry: CurrentRegistry, caller: CurrentCaller, request: RecallRequest
) -> RecallReply:
    """The actions that were taken in similar states, and what came of them. It changes nothing."""
    return recall(registry, caller, request)
