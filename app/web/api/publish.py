"""`POST /v1/skills`, the one route that takes several media types."""

from typing import Annotated, TypeVar

from fastapi import APIRouter, Depends, Query, Request, Response
from pydantic import BaseModel, Field, ValidationError

from app.access import Caller
from app.errors import Invalid, UnsupportedMediaType
from app.evidence.utility.version_scores import publish_and_score
from app.infra.registry import Registry
from app.settings import MIB, Settings
from app.skill_format import Limits, Package, from_archive, from_markdown
from app.skills.publish import Published, require_publisher
from app.skills.submission import BaseVersion, Submission
from app.web.http.authenticated_route import AuthenticatedRoute, CurrentCaller, CurrentRegistry
from app.web.http.bodies import BodyLimit, media_type, parse_json
from app.web.http.error_replies import invalid_request
from app.wire import ModelName, Reference

JSON = "application/json"
MARKDOWN = ("text/markdown", "text/x-markdown", "text/plain")
ARCHIVES = (
    "application/zip",
    "application/x-zip-compressed",
    "application/gzip",
    "application/x-gzip",
)

_BINARY = {"schema": {"type": "string", "format": "binary"}}
SKILL_BODY = {
    "required": True,
    "content": {
        JSON: {"schema": {"$ref": "#/components/schemas/Submission"}},
        "text/markdown": {
            "schema": {"type": "string"},
            "example": "---\nname: hello\ndescription: Greet someone by name.\n---\nSay hello.\n",
        },
        "application/zip": _BINARY,
        "application/gzip": _BINARY,
    },
}


class SkillQuery(BaseModel):
    namespace: Reference | None = None
    name: str | None = Field(None, description="Overrides the name in the file.")
    folder: str | None = Field(None, description="The name to use if the file has none.")


class PublishQuery(SkillQuery):
    base_version: BaseVersion | None = None
    model: ModelName | None = Field(None, description="The model that wrote it.")


Options = TypeVar("Options", bound=SkillQuery)


class PublishRoute(AuthenticatedRoute):
    def body_limit(self, request: Request, settings: Settings) -> BodyLimit:
        sent = media_type(request)
        if sent in MARKDOWN:
            return BodyLimit(settings.max_skill_md_bytes, "SKILLYARD_MAX_SKILL_MD_BYTES")
        if sent in ARCHIVES:
            return BodyLimit(settings.max_skill_bytes, "SKILLYARD_MAX_SKILL_BYTES")
        if sent == JSON:
            as_base64 = settings.max_skill_bytes * 4 // 3 + MIB
            return BodyLimit(as_base64, "SKILLYARD_MAX_SKILL_BYTES, as base64")
        raise UnsupportedMediaType(
            "unsupported_media_type",
            "Set Content-Type to application/json, text/markdown (a SKILL.md), "
            "or application/zip or application/gzip (a skill folder).",
        )


router = APIRouter(prefix="/v1", tags=["skills"], route_class=PublishRoute)


async def raw_body(request: Request) -> bytes:
    return await request.body()


@router.post(
    "/skills",
    status_code=201,
    responses={200: {"model": Published, "description": "Equal to the newest version"}, 409: {}},
    openapi_extra={"requestBody": SKILL_BODY},
)
def publish_skill(
    registry: CurrentRegistry,
    caller: CurrentCaller,
    request: Request,
    response: Response,
    body: Annotated[bytes, Depends(raw_body)],
    query: Annotated[PublishQuery, Query()],
) -> Published:
    """Publish a version, from JSON fields, a SKILL.md or an archived skill folder."""
    package, options = read_package(registry, caller, request, body, query)
    published = publish_and_score(
        registry, caller, options.namespace, package, options.base_version, options.model
    )
    response.status_code = 201 if published.created else 200
    return published


def read_package(
    registry: Registry, caller: Caller, request: Request, body: bytes, query: Options
) -> tuple[Package, Options | Submission]:
    """The skill, and its options: those of a JSON body, or else those of the query."""
    options = read_options(media_type(request), body, query, registry.settings)
    require_publisher(registry, caller, options.namespace)
    return unpack(media_type(request), body, options, registry.settings), options


def unpack(sent: str, body: bytes, options: SkillQuery | Submission, settings: Settings) -> Package:
    limits = Limits.from_settings(settings)
    if isinstance(options, Submission):
        return options.to_package(limits)
    read = from_markdown if sent in MARKDOWN else from_archive
    return read(body, limits, name=options.name or None, folder=options.folder)


def read_options(
    sent: str, body: bytes, query: Options, settings: Settings
) -> Options | Submission:
    if sent != JSON:
        return query
    try:
        submission = Submission.model_validate(parse_json(body, settings))
    except ValidationError as error:
        raise invalid_request(error.errors()) from None
    in_query = query.model_dump(exclude_none=True, exclude={"folder"})
    for field, value in in_query.items():
        if getattr(submission, field) not in (None, value):
            raise Invalid(
                "invalid_request", f"The query and the body give different `{field}`s. Send one."
            )
    return submission.model_copy(update=in_query)
