"""How a failure becomes one message and an exit code."""

from enum import IntEnum

from skillyard import errors
from skillyard.cli.output import note, print_json


class ExitCode(IntEnum):
    FAILED = 1
    USAGE = 2
    DENIED = 3
    NOT_FOUND = 4
    CONFLICT = 5
    REFUSED = 6
    UNAVAILABLE = 7
    INTEGRITY = 8


_EXIT_CODES = {
    (errors.Unauthenticated, errors.Forbidden): ExitCode.DENIED,
    (errors.NotFound,): ExitCode.NOT_FOUND,
    (errors.Conflict,): ExitCode.CONFLICT,
    (errors.InvalidInput,): ExitCode.REFUSED,
    (errors.Unreachable, errors.RateLimited, errors.ServerError): ExitCode.UNAVAILABLE,
    (errors.IntegrityError,): ExitCode.INTEGRITY,
}
# The server's advice names routes and headers, so these hints name the matching commands.
_HINTS = {
    "token_required": "Run `skillyard login`, or set SKILLYARD_TOKEN.",
    "not_served": "`skillyard history NAME` lists its versions; name one as NAME@VERSION.",
    "version_not_found": "`skillyard history NAME` lists its versions.",
    "person_not_found": "`skillyard person list` shows the names.",
    "token_not_found": "`skillyard token list` shows the ids.",
    "namespace_exists": "`skillyard namespace update` changes it.",
}


def report_failure(failure: errors.SkillyardError | OSError, *, as_json: bool) -> ExitCode:
    error = as_error(failure)
    note(f"error: {error.detail}", fg="red")
    if error.code in _HINTS:
        note(f"hint: {_HINTS[error.code]}")
    if as_json:
        problem = {"code": error.code, "detail": error.detail, "status": error.status}
        print_json({"error": error.extra | problem})
    return exit_code(error)


def as_error(failure: errors.SkillyardError | OSError) -> errors.SkillyardError:
    if not isinstance(failure, OSError):
        return failure
    where = f"{failure.filename}: " if failure.filename else ""
    return errors.SkillyardError("local_error", f"{where}{failure.strerror or failure}.")


def exit_code(error: Exception) -> ExitCode:
    matching = (code for kinds, code in _EXIT_CODES.items() if isinstance(error, kinds))
    return next(matching, ExitCode.FAILED)
