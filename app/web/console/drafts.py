"""A draft is a form that was sent but not acted on. It is put back into its page as typed."""

import base64
import zlib
from dataclasses import dataclass

from pydantic import TypeAdapter

from app.errors import SkillyardError
from app.skill_format.redaction import redact_text

Fields = list[tuple[str, str]]

# A draft must not act when it is sent again, so it carries neither a form's token nor a yes.
_NEVER_KEPT = {"csrf", "nonce", "confirmed", "cancel"}
# The hidden fields and buttons of the console's forms.
_NOT_TYPED = {"back", "sender", "ask", "yes", "which", "holds", "seen", "decision", "version"}
# A webhook's URL is often all that it takes to post to a team's chat.
_SECRET = {"url"}
# By default nginx allows 4 KiB for all of a reply's headers.
_MAX_COOKIE_LENGTH = 3000
_MAX_UNPACKED_BYTES = 32_000
_PACKED = TypeAdapter(tuple[str, Fields])


@dataclass(frozen=True)
class Draft:
    # Where the form posts to, within the console.
    path: str
    fields: Fields
    # Why it was not acted on. None if the person cancelled.
    error: SkillyardError | None = None

    @classmethod
    def of(cls, path: str, fields: Fields, error: SkillyardError | None = None) -> "Draft":
        return cls(path, [field for field in fields if field[0] not in _NEVER_KEPT], error)

    @property
    def typed(self) -> Fields:
        return [field for field in self.fields if field[0] not in _NOT_TYPED]

    @property
    def sender(self) -> str | None:
        """The id of the principal for whom the form was made, since their session may be gone."""
        return dict(self.fields).get("sender")

    def as_cookie(self) -> str | None:
        """None if it is nobody's, too long, or holds a secret, which no browser should store."""
        data = _PACKED.dump_json((self.path, self.fields))
        if self.sender is None or len(data) > _MAX_UNPACKED_BYTES:
            return None
        if any(name in _SECRET or redact_text(value) != value for name, value in self.typed):
            return None
        cookie = base64.urlsafe_b64encode(zlib.compress(data)).decode().rstrip("=")
        return cookie if len(cookie) <= _MAX_COOKIE_LENGTH else None

    @classmethod
    def from_cookie(cls, cookie: str, error: SkillyardError) -> "Draft | None":
        try:
            packed = base64.urlsafe_b64decode(cookie + "==")
            data = zlib.decompressobj().decompress(packed, _MAX_UNPACKED_BYTES)
            return cls.of(*_PACKED.validate_json(data), error)
        except (ValueError, zlib.error):
            return None
