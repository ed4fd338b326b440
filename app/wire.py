"""Building blocks of request and reply types."""

from typing import Annotated, Any
from uuid import UUID

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    StringConstraints,
    model_validator,
)
from pydantic_core import CoreSchema

from app.errors import Invalid, TooLarge
from app.text import clean_if_text

MAX_INT32 = 2**31 - 1
# This many characters of a UUID tell things apart for people.
SHORT_ID_LENGTH = 8
# Validation makes one error for each unknown field, so an object with more is refused first.
_MAX_FIELDS = 1000

VersionNumber = Annotated[int, Field(ge=1, le=MAX_INT32)]
# A name that is only looked up. It needs no pattern, since a malformed one is simply not found.
Reference = Annotated[str, Field(max_length=200), BeforeValidator(clean_if_text)]
ModelName = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=200, pattern=r"^[^\t\r\n]*$"),
    BeforeValidator(clean_if_text),
]
# What people call a thing that has no name of its own.
Label = Annotated[
    str,
    StringConstraints(strip_whitespace=True, max_length=100, pattern=r"^[^\t\r\n]*$"),
    BeforeValidator(clean_if_text),
]


def refuse_blank_namespace(name: object) -> None:
    """An empty name is most likely an unset variable, and "not given" would mean all namespaces."""
    cleaned = clean_if_text(name)
    if isinstance(cleaned, str) and not cleaned.strip():
        raise Invalid("empty_namespace", "`namespace` is empty. Name one, or leave it out.")


def _stop_lists_at_first_error(schema: Any) -> None:
    # Reporting an error for every item of a long list would take seconds and hundreds of megabytes.
    if isinstance(schema, dict):
        if schema.get("type") == "list":
            schema["fail_fast"] = True
        for inner in (schema.get("schema"), *schema.get("fields", {}).values()):
            _stop_lists_at_first_error(inner)


class RequestBody(BaseModel):
    """Null means "not given". A field that we do not know is an error, most likely a typo."""

    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _drop_nulls(cls, data: Any) -> Any:
        if isinstance(data, dict):
            if len(data) > _MAX_FIELDS:
                raise ValueError(f"an object has over {_MAX_FIELDS:,} fields, which no request has")
            if "namespace" in data and "namespace" in cls.model_fields:
                refuse_blank_namespace(data["namespace"])
            return {key: value for key, value in data.items() if value is not None}
        return data

    @classmethod
    def __get_pydantic_core_schema__(cls, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        schema = handler(source)
        _stop_lists_at_first_error(schema)
        return schema


class Reply(BaseModel):
    model_config = ConfigDict(
        from_attributes=True, json_schema_serialization_defaults_required=True
    )


class Message(Reply):
    """Something worth knowing that is not an error."""

    code: str
    message: str


def example(**fields: Any) -> ConfigDict:
    """Model configuration that shows `fields` as the example in the OpenAPI spec."""
    return ConfigDict(json_schema_extra={"examples": [fields]})


def parse_id(text: str) -> UUID | None:
    """None if it is malformed, since such an id is simply not found."""
    try:
        return UUID(text)
    except ValueError:
        return None


def short_id(id_: UUID | str) -> str:
    return str(id_)[:SHORT_ID_LENGTH]


def check_text_size(field: str, text: str | None, limit: int) -> None:
    if text is not None and len(text.encode()) > limit:
        raise TooLarge(
            "text_too_large",
            f"`{field}` is over the limit of {limit:,} bytes (SKILLYARD_MAX_TEXT_BYTES). "
            "Shorten it.",
        )
