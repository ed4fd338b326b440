"""Many skills in one request, and the other calls that a mirror makes."""

import base64
from functools import partial
from typing import Annotated, Literal

from fastapi import APIRouter, Query, Request
from pydantic import Field

from app.access.scope import DEFAULT_NAMESPACE
from app.errors import Invalid
from app.infra.db.paging import Page
from app.settings import MIB, Settings
from app.skills import imports
from app.skills.draft import Incoming
from app.skills.imports import Imported, Previewed, Reader
from app.skills.mirroring import read, removal
from app.skills.mirroring.read import MirroredQuery
from app.skills.mirroring.removal import Deletions, Removed
from app.skills.mirroring.views import SentSource, SourcedSkill
from app.skills.submission import BaseVersion
from app.web.api.publish import PublishQuery, read_options, unpack
from app.web.http.authenticated_route import (
    AuthenticatedRoute,
    CurrentCaller,
    CurrentRegistry,
    authenticated_router,
)
from app.web.http.bodies import BodyLimit
from app.wire import Reference, Reply, RequestBody, example

_HELLO = b"---\nname: hello\ndescription: Greet someone by name.\n---\nSay hello.\n"


class SentSkill(RequestBody):
    media_type: Literal["application/json", "text/markdown", "application/zip", "application/gzip"]
    content: str = Field(description="A body that `POST /v1/skills` takes, in base64.")
    name: str | None = Field(None, description="Overrides the name in the file.")
    folder: str | None = Field(None, description="The name to use if the file has none.")
    base_version: BaseVersion | None = None
    source: SentSource | None = Field(None, description="Makes the skill follow this source.")


class SentSkills(RequestBody):
    model_config = example(
        skills=[{"media_type": "text/markdown", "content": base64.b64encode(_HELLO).decode()}]
    )

    namespace: Reference | None = None
    skills: list[SentSkill] = Field(min_length=1, max_length=100)


class SkillsToPreview(SentSkills):
    checks: bool = Field(True, description="False skips the checks, which are the slow part.")


class ImportResults(Reply):
    results: list[Imported] = Field(description="One for each skill, in order.")


class PreviewResults(Reply):
    results: list[Previewed] = Field(description="One for each skill, in order.")


class ImportRoute(AuthenticatedRoute):
    def body_limit(self, request: Request, settings: Settings) -> BodyLimit:
        # A JSON skill holds its files in base64, and this request encodes the skill in base64
        # again.
        return BodyLimit(2 * settings.max_skill_bytes + 2 * MIB, "twice SKILLYARD_MAX_SKILL_BYTES")


router = APIRouter(prefix="/v1", tags=["skills"], route_class=ImportRoute)
mirrors_router = authenticated_router("skills")


@router.post("/imports")
def import_skills(
    registry: CurrentRegistry, caller: CurrentCaller, request: SentSkills
) -> ImportResults:
    """Publish up to 100 skills. A refused one does not stop the rest. Utility is scored later."""
    readers = _readers(request, registry.settings)
    return ImportResults(
        results=imports.import_skills(registry, caller, request.namespace, readers)
    )


@router.post("/imports/previews")
def preview_import(
    registry: CurrentRegistry, caller: CurrentCaller, request: SkillsToPreview
) -> PreviewResults:
    """Read and check up to 100 skills, and store nothing."""
    readers = _readers(request, registry.settings)
    return PreviewResults(
        results=imports.preview_skills(
            registry, caller, request.namespace, readers, checks=request.checks
        )
    )


@mirrors_router.get("/mirrors/skills")
def list_mirrored(
    registry: CurrentRegistry, caller: CurrentCaller, query: Annotated[MirroredQuery, Query()]
) -> Page[SourcedSkill]:
    """A namespace's skills, served or not, each with the source that it follows."""
    return read.list_mirrored(registry, caller, query)


@mirrors_router.post("/mirrors/deletions")
def report_deletions(
    registry: CurrentRegistry, caller: CurrentCaller, request: Deletions
) -> Removed:
    """Retire skills that their source no longer has, or propose that if it takes a reviewer."""
    return removal.remove(registry, caller, request)


def _readers(request: SentSkills, settings: Settings) -> list[Reader]:
    return [partial(_read, skill, request.namespace, settings) for skill in request.skills]


def _read(skill: SentSkill, namespace: str | None, settings: Settings) -> Incoming:
    try:
        body = base64.b64decode(skill.content, validate=True)
    except ValueError:
        raise Invalid("invalid_request", "Its `content` is not base64. Encode it.") from None
    query = PublishQuery.model_construct(
        namespace=namespace or DEFAULT_NAMESPACE,
        name=skill.name,
        folder=skill.folder,
        base_version=skill.base_version,
    )
    options = read_options(skill.media_type, body, query, settings)
    package = unpack(skill.media_type, body, options, settings)
    return Incoming(package, options.base_version, options.model, source=skill.source)
