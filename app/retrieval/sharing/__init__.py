"""What one episode may show to another: the procedure, with variables in place of its values."""

from app.retrieval.sharing.audience import Audience
from app.retrieval.sharing.masking import Mask

__all__ = ["Audience", "Mask"]
