from typing import Any

from fastapi import Request, Response

from app.skills import downloads
from app.web.api.paths import VERSION, NumberInPath, SkillInPath
from app.web.http.attachments import attachment
from app.web.http.authenticated_route import CurrentCaller, CurrentRegistry, authenticated_router

BYTES = "application/octet-stream"
ZIP = "application/zip"

router = authenticated_router("skills")


def _sends(media_type: str) -> dict[str, Any]:
    content = {media_type: {"schema": {"type": "string", "format": "binary"}}}
    return {
        "response_class": Response,
        "responses": {200: {"content": content}, 304: {"description": "Not modified"}, 410: {}},
    }


@router.get(VERSION + "/files/{path:path}", **_sends(BYTES))
def get_file(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    request: Request,
    skill: SkillInPath,
    number: NumberInPath,
    path: str,
) -> Response:
    """One file. `path` may hold slashes."""
    return attachment(request, downloads.get_file(registry, caller, skill, number, path), BYTES)


@router.get(VERSION + "/original", **_sends(BYTES))
def get_original(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    request: Request,
    skill: SkillInPath,
    number: NumberInPath,
) -> Response:
    """The SKILL.md as it was sent, before any repair."""
    return attachment(request, downloads.get_original(registry, caller, skill, number), BYTES)


@router.get(VERSION + "/archive", **_sends(ZIP))
def get_archive(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    request: Request,
    skill: SkillInPath,
    number: NumberInPath,
) -> Response:
    """A zip with SKILL.md at its root, the same bytes every time."""
    return attachment(request, downloads.get_archive(registry, caller, skill, number), ZIP)
