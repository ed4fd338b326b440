"""What one episode may show to another: the procedure, with variables in place of its values."""

from app.episodes.sharing.audience import Audience
from app.episodes.sharing.masking import Mask

__all__ = ["Audience", "Mask"]
