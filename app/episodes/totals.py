"""What an episode took: tokens, money, time and tool calls, in the spellings that agents use."""

import math
from typing import Annotated, Any, Self

from pydantic import AliasChoices, AliasPath, BaseModel, Field, model_validator

from app.wire import MAX_INT32

# Far above any real total, and low enough that sums over many episodes do not overflow.
_MAX_TOTAL = 10**12

TokenCount = Annotated[int, Field(ge=0, le=_MAX_TOTAL)]
Amount = Annotated[float, Field(ge=0, le=_MAX_TOTAL)]
CallCount = Annotated[int, Field(ge=0, le=MAX_INT32)]

_TOKEN_SPELLINGS = {
    "input": ("input_tokens", "prompt_tokens", "tokens_in"),
    "output": ("output_tokens", "completion_tokens", "tokens_out"),
    "cache_read": ("cache_read_tokens", "cache_read_input_tokens"),
    "cache_write": ("cache_write_tokens", "cache_creation_input_tokens"),
    "total": ("total_tokens",),
}
_TOKEN_NAMES = [name for names in _TOKEN_SPELLINGS.values() for name in names]
_NUMBER_SPELLINGS = {
    "cost": "cost_usd",
    "total_cost": "cost_usd",
    "total_cost_usd": "cost_usd",
    "duration": "duration_seconds",
    "duration_s": "duration_seconds",
    "tool_call_count": "tool_calls",
    "num_tool_calls": "tool_calls",
}


def _spelled(name: str, description: str | None = None) -> Any:
    spellings = AliasChoices(name, *_TOKEN_SPELLINGS[name])
    return Field(None, validation_alias=spellings, description=description)


class NewTokenCounts(BaseModel):
    """The `usage` object of OpenAI or Anthropic is read too."""

    input: TokenCount | None = _spelled("input", "Without those read from or written to a cache.")
    output: TokenCount | None = _spelled("output")
    cache_read: TokenCount | None = _spelled("cache_read")
    cache_write: TokenCount | None = _spelled("cache_write")
    total: TokenCount | None = _spelled("total", "Only needed if the parts are not known.")
    cached_input_tokens: TokenCount | None = Field(
        None,
        description="Instead of `cache_read`, if `input` includes them, as OpenAI's does.",
        validation_alias=AliasChoices(
            "cached_input_tokens",
            AliasPath("input_tokens_details", "cached_tokens"),
            AliasPath("prompt_tokens_details", "cached_tokens"),
        ),
    )

    @model_validator(mode="after")
    def _add_up(self) -> Self:
        if self.cached_input_tokens is not None and self.cache_read is None:
            self.cache_read = self.cached_input_tokens
            self.input = self.input and max(self.input - self.cache_read, 0)
        parts = [self.input, self.output, self.cache_read, self.cache_write]
        if self.total is None and all(part is None for part in parts):
            raise ValueError("give `input`, `output`, `cache_read`, `cache_write` or `total`")
        if self.total is None or None not in (self.input, self.output):
            self.total = sum(part or 0 for part in parts)
        return self


def respell_totals(body: dict[str, Any]) -> dict[str, Any]:
    """`body` with its totals under their documented names.

    Unknown fields are ignored, so another spelling is taken only if it holds what we expect.
    """
    body = _without_nan(body)
    found = {
        field: body[name] for name, field in _NUMBER_SPELLINGS.items() if _is_number(body.get(name))
    }
    if _is_number(milliseconds := body.get("duration_ms", "")) and abs(milliseconds) <= _MAX_TOTAL:
        found["duration_seconds"] = milliseconds / 1000
    for holder in (body, body.get("usage"), body.get("token_usage")):
        if isinstance(holder, dict) and any(_is_number(holder.get(name)) for name in _TOKEN_NAMES):
            found["tokens"] = holder
    body = found | {name: value for name, value in body.items() if value is not None}
    if _is_number(body.get("tokens")):
        body["tokens"] = {"total": body["tokens"]}
    if isinstance(body.get("tool_calls"), list):
        body["tool_calls"] = len(body["tool_calls"])
    return body


def _without_nan(fields: dict[str, Any]) -> dict[str, Any]:
    """Drops NaN and infinite values, since data frames write NaN for a missing value."""
    return {
        name: _without_nan(value) if isinstance(value, dict) else value
        for name, value in fields.items()
        if not isinstance(value, float) or math.isfinite(value)
    }


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool)
