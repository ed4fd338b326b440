"""The actions that were taken in states like the one an agent is in."""

from app.retrieval.recall.pipeline import recall
from app.retrieval.recall.views import RecalledAction, RecallReply, RecallRequest, RecallWarning

__all__ = ["RecallReply", "RecallRequest", "RecallWarning", "RecalledAction", "recall"]
