"""What one run may show to another: the procedure, with variables in place of its values."""

from app.sharing.audience import Audience
from app.sharing.masking import Mask

__all__ = ["Audience", "Mask"]
