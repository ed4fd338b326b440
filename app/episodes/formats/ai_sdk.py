"""The parts of the Vercel AI SDK's messages: those for the model, and those for the UI."""

from app.episodes.formats.content import Json, fields_of, text_of
from app.episodes.formats.events import Event, Thought, answered, arguments_of, called

_NO_CONTENT = ("step-start", "source", "source-url", "source-document", "redacted-reasoning")
_OUTPUTS = ("text", "json", "content", "error-text", "error-json", "execution-denied")


def read_block(block: Json) -> list[Event] | None:
    kind, id = str(block.get("type")), block.get("toolCallId")
    if kind == "tool-call":
        return [called(id, block.get("toolName"), arguments_of(block))]
    if kind == "tool-result":
        return [_result(id, block.get("output", block.get("result")), block.get("isError"))]
    if kind == "tool-error":
        return [answered(id, block.get("error"), failed=True)]
    if kind == "tool-invocation":
        return read_invocation(fields_of(block.get("toolInvocation")))
    if kind in _NO_CONTENT or kind.startswith(("data-", "tool-approval-")):
        return []
    if id and (kind == "dynamic-tool" or kind.startswith("tool-")):
        return read_invocation({"toolName": kind.removeprefix("tool-")} | block)
    if kind == "reasoning" and "text" in block:
        return [Thought(text_of(block["text"]))]
    return None


def read_invocation(part: Json) -> list[Event]:
    """Reads a part of a UI message, which holds both a tool call and its result."""
    id, state = part.get("toolCallId"), part.get("state")
    arguments = part.get("input", part.get("args", part.get("rawInput")))
    call = called(id, part.get("toolName"), arguments)
    if state in ("output-error", "output-denied"):
        return [call, answered(id, part.get("errorText", "denied"), failed=True)]
    if state in ("output-available", "result") or "result" in part:
        return [call, answered(id, part.get("output", part.get("result")))]
    return [call]


def _result(id: object, output: object, failed: object) -> Event:
    wrapper = fields_of(output)
    kind = wrapper.get("type")
    if kind not in _OUTPUTS or wrapper.keys() - {"type", "value", "reason", "providerOptions"}:
        return answered(id, output, failed=failed)
    value = wrapper.get("value", wrapper.get("reason"))
    return answered(id, value, failed=failed or kind.startswith(("error", "execution")))
