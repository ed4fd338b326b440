"""Errors as a model should read them: the cause, then something that it can do with its tools."""

from app.text import clean_text
from app.web.http.error_replies import explain

_SEARCH_AGAIN = "Call search_skills, and use the namespace, name and version that it gives."
_CARRY_ON = "Do not retry. Carry on with the task, and tell the user."
_SAVE_THE_REST = "Call again with steps_before={stored}, and the steps that follow those."

# An error's usual remedy may name a REST route, or something that only a person can do. For these
# codes it is replaced. A name in braces is filled from the error's extra fields.
_NEXT_STEPS = {
    "skill_not_found": _SEARCH_AGAIN,
    "version_not_found": _SEARCH_AGAIN,
    "version_purged": _SEARCH_AGAIN,
    "not_served": _SEARCH_AGAIN,
    "namespace_not_found": "Use one that search_skills gave, or ask the user which to use.",
    "file_not_found": "Use a path that get_skill lists.",
    "role_required": _CARRY_ON,
    "internal_error": _CARRY_ON,
    "episode_not_yours": "Make up a new, random episode id.",
    "episode_not_found": "To start it, call get_context with its `task`.",
    "position_taken": _SAVE_THE_REST,
    "position_skipped": _SAVE_THE_REST,
    "request_too_large": (
        "That is for one MCP call, and the HTTP API has its own limits. Send a large skill with "
        "`skillyard publish FOLDER`, and many steps a few at a time with save_progress."
    ),
    "stale_base_version": (
        "To revise it, read the newest with get_skill, merge your change into it, and publish with "
        "its number as `base_version`. If you cannot read it, it waits for a reviewer: try another "
        "time. If yours is a different skill, give it another `name`."
    ),
}


def describe_error(error: Exception) -> str:
    known = explain(error)
    detail = clean_text(known.detail).replace("`q`", "`task`").replace("`start`", "`steps_before`")
    if known.code == "invalid_request":
        detail += " Correct the arguments and call again."
    elif known.code in _NEXT_STEPS:
        cause = detail.rpartition(". ")[0] or detail.removesuffix(".")
        detail = f"{cause}. {_NEXT_STEPS[known.code].format_map(known.extra)}"
    return f"{known.code}: {detail}"
