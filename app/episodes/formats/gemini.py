"""The parts of Gemini's contents, as its REST API and its Python SDK spell them."""

from pydantic.alias_generators import to_snake

from app.episodes.formats.content import Json, fields_of, text_of
from app.episodes.formats.events import Event, Said, Thought, answered, arguments_of, called


def read_block(block: Json) -> list[Event] | None:
    if "type" in block:
        return None
    part = {to_snake(name): value for name, value in block.items()}
    if call := fields_of(part.get("function_call")):
        return [called(call.get("id"), call.get("name"), arguments_of(call))]
    if reply := fields_of(part.get("function_response")):
        return [_result(reply)]
    if code := fields_of(part.get("executable_code")):
        return [called("code_execution", "code_execution", {"code": code.get("code")})]
    if run := fields_of(part.get("code_execution_result")):
        failed = run.get("outcome", "OUTCOME_OK") != "OUTCOME_OK"
        return [answered("code_execution", run.get("output"), failed=failed)]
    if "inline_data" in part or "file_data" in part:
        return [Said("[file]")]
    if isinstance(part.get("thought"), bool) or "thought_signature" in part:
        return [(Thought if part.get("thought") else Said)(text_of(part.get("text")))]
    return None


def _result(reply: Json) -> Event:
    """Gemini requires a response to be an object, so a value that was wrapped is unwrapped."""
    response, failed = reply.get("response"), False
    if isinstance(response, dict) and len(response) == 1:
        [(key, value)] = response.items()
        if key in ("output", "result", "error"):
            response, failed = value, key == "error"
    return answered(reply.get("id"), response, failed=failed, name=reply.get("name"))
