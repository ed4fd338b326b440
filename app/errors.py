"""Every failure that a caller can act on. `app.web.http.error_replies` turns them into HTTP."""

from typing import Any, ClassVar


class SkillyardError(Exception):
    """`code` is stable, for programs; `detail` names the cause and the remedy, for people."""

    status: ClassVar[int] = 500

    def __init__(self, code: str, detail: str, **extra: Any) -> None:
        super().__init__(detail)
        self.code = code
        self.detail = detail
        self.extra = extra


class Unauthenticated(SkillyardError):
    status = 401


class Forbidden(SkillyardError):
    status = 403


class NotFound(SkillyardError):
    status = 404


class TooSlow(SkillyardError):
    status = 408


class Conflict(SkillyardError):
    status = 409


class Gone(SkillyardError):
    status = 410


class TooLarge(SkillyardError):
    status = 413


class UnsupportedMediaType(SkillyardError):
    status = 415


class Invalid(SkillyardError):
    status = 422


class TooManyRequests(SkillyardError):
    status = 429


class Unavailable(SkillyardError):
    status = 503


class SetupError(Exception):
    """The server cannot start or run a command. The message is one line, with the remedy."""
