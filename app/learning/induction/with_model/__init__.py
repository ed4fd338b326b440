"""The methods of induction that ask a language model.

Coding sessions give lessons for their project's skills, merged as in Trace2Skill. Other episodes
give notes, after "Break It Down, Pass It On".
"""

from app.learning.induction.with_model.allowance import TimeSliceOver, online_tokens_left
from app.learning.induction.with_model.estimate import Estimate, estimate_reading
from app.learning.induction.with_model.pipeline import induce_with_model, require_chat
from app.learning.induction.with_model.unread import IS_CODING_SESSION

__all__ = [
    "IS_CODING_SESSION",
    "Estimate",
    "TimeSliceOver",
    "estimate_reading",
    "induce_with_model",
    "online_tokens_left",
    "require_chat",
]
