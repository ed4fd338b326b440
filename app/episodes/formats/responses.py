"""The items of OpenAI's Responses API, other than its messages."""

from app.episodes.formats.content import Json, fields_of, listed, text_of
from app.episodes.formats.events import Event, Thought, answered, arguments_of, called

_NO_STEP = (
    *("item_reference", "compaction", "compaction_trigger", "configuration_update"),
    *("mcp_list_tools", "mcp_approval_request", "mcp_approval_response"),
)
# The fields of a built-in call that are not its arguments.
_BOOKKEEPING = {
    *("type", "id", "call_id", "status", "caller", "created_by", "execution", "fingerprint"),
    *("container_id", "pending_safety_checks", "index", "svg_usage", "provider_data"),
    *("error", "output", "outputs", "result", "results"),
}


def read_item(item: Json) -> list[Event] | None:
    kind, id = str(item.get("type")), item.get("call_id") or item.get("id")
    if kind in ("function_call", "custom_tool_call"):
        call = called(id, item.get("name"), arguments_of(item))
        return [call, *_own_result(id, item)]
    if kind.endswith("_call") or kind == "program":
        name = item.get("name", kind.removesuffix("_call"))
        call = called(id, name, _built_in_arguments(item), is_hosted="call_id" not in item)
        return [call, *_own_result(id, item)]
    if kind.endswith("_call_output") or kind in ("program_output", "tool_search_output"):
        output = item.get("output", item.get("result", item.get("tools")))
        return [answered(id, output, failed=item.get("status") == "failed")]
    if kind == "reasoning":
        return [Thought(text_of(item.get("content")) or text_of(item.get("summary")))]
    return [] if kind in _NO_STEP else None


def _built_in_arguments(item: Json) -> object:
    """Each of OpenAI's built-in tools keeps its arguments in different fields."""
    if actions := listed(item.get("actions")):
        return actions[0] if len(actions) == 1 else {"actions": actions}
    for name in ("arguments", "action", "operation"):
        if name in item:
            return item[name]
    return {name: value for name, value in item.items() if name not in _BOOKKEEPING}


def _own_result(id: object, item: Json) -> list[Event]:
    """When OpenAI runs the tool itself, the call's item also holds the result."""
    if item.get("error"):
        return [answered(id, item["error"], failed=True)]
    result = item.get("output", item.get("results"))
    if "outputs" in item:
        result = [_logs_as_text(output) for output in listed(item["outputs"])] or ""
    elif item.get("result"):
        result = "[image]" if item["type"] == "image_generation_call" else item["result"]
    failed = item.get("status") == "failed"
    return [answered(id, result, failed=failed)] if failed or result is not None else []


def _logs_as_text(output: object) -> object:
    logs = fields_of(output).get("logs")
    return output if logs is None else {"text": logs}
