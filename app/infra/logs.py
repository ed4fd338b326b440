"""Structured logs on standard error. Every line of a request has its id, and none has a secret."""

import logging
import sys

import psycopg
import structlog
from structlog.typing import EventDict, Processor, WrappedLogger

from app.settings import Settings
from app.skill_format import redact_text

# The SQLSTATE classes of an outage: connection lost, resources exhausted, and server shut down.
_OUTAGE_STATES = ("08", "53", "57P")


def configure_logs(settings: Settings) -> None:
    as_text = settings.log_format == "text" or (not settings.log_format and sys.stderr.isatty())
    renderer: Processor = (
        structlog.dev.ConsoleRenderer(
            colors=False, pad_event_to=0, exception_formatter=structlog.dev.plain_traceback
        )
        if as_text
        else structlog.processors.JSONRenderer()
    )
    handler = logging.StreamHandler()
    handler.setFormatter(
        structlog.stdlib.ProcessorFormatter(
            processors=[
                structlog.contextvars.merge_contextvars,
                structlog.stdlib.add_log_level,
                structlog.stdlib.add_logger_name,
                structlog.processors.TimeStamper(fmt="iso"),
                _outage_in_one_line,
                structlog.processors.format_exc_info,
                _redacted_with_fields,
                structlog.stdlib.ProcessorFormatter.remove_processors_meta,
                renderer,
            ]
        )
    )
    # Libraries stay at warnings: below that they log URLs and jobs' arguments.
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("app").setLevel(settings.log_level.upper())


def _outage_in_one_line(_logger: WrappedLogger, _method: str, line: EventDict) -> EventDict:
    """Drops the traceback of a database outage, since it only shows which query came first."""
    info = line.get("exc_info")
    error = info[1] if isinstance(info, tuple) else None
    while error is not None and not isinstance(error, psycopg.OperationalError):
        error = error.__cause__
    if error is not None and (error.sqlstate or "08").startswith(_OUTAGE_STATES):
        del line["exc_info"]
        line["exception"] = str(error).partition("\n")[0]
    return line


def _redacted_with_fields(_logger: WrappedLogger, _method: str, line: EventDict) -> EventDict:
    """Redacts the message. A line with `extra={"fields": ...}` has no users' text to redact."""
    if fields := getattr(line["_record"], "fields", None):
        return {**line, **fields}
    for name in ("event", "exception"):
        if name in line:
            line[name] = redact_text(str(line[name]))
    return line
