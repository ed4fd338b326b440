"""The methods of induction that ask a language model, after "Break It Down, Pass It On"."""

from app.learning.induction.with_model.pipeline import forget_notes, induce_with_model, require_chat
from app.learning.induction.with_model.reading import TimeSliceOver

__all__ = ["TimeSliceOver", "forget_notes", "induce_with_model", "require_chat"]
