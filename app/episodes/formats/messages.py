"""Reading chat messages as steps, with the reader that knows each message's form."""

from app.episodes.formats import chat, langchain, pydantic_ai, responses
from app.episodes.formats.content import Json, fields_of
from app.episodes.formats.events import Answered, Called, Event, Said, Unreadable
from app.episodes.formats.transcript import Bookmark, StepMaker, Transcript
from app.errors import Invalid
from app.text import quoted

_KNOWN = (
    "`role` must be system, developer, user, assistant or tool. The forms of OpenAI, Anthropic, "
    "Gemini, Bedrock, LangChain, Pydantic AI, the AI SDK and OpenTelemetry are read. Convert it "
    "to one of those, or send `steps`."
)
# Forms that we do not read, by the fields that give them away.
_OTHER_FORMS = {
    ("from", "value"): "ShareGPT",
    ("role", "blocks"): "LlamaIndex",
    ("source", "content"): "AutoGen",
    ("role", "contents"): "Microsoft's Agent Framework",
    ("role", "items"): "Semantic Kernel",
    ("choices",): "a whole chat completion",
    ("type", "message"): "Claude Code's log, which `skillyard import` reads",
    ("type", "payload"): "Codex's log, which `skillyard import` reads",
}


def read_messages(
    messages: list[Json], after: Bookmark | None = None, first_position: int = 0
) -> Transcript:
    """A later part is read `after` the bookmark, and its steps start at `first_position`."""
    after = after or Bookmark()
    maker = StepMaker(after, first_position)
    for index, message in enumerate(messages, after.messages_read):
        try:
            maker.take(events_of(message))
        except Unreadable as error:
            raise Invalid("invalid_message", f"messages.{index}: {error}") from None
    return maker.finish(after.messages_read + len(messages))


def events_of(given: object) -> list[Event]:
    message = fields_of(given)
    if isinstance(given, dict) and "content" in given:
        # `fields_of` drops nulls, but the readers recognise a form by its `content` key.
        message["content"] = given["content"]
    try:
        events = pydantic_ai.read_message(message)
        if events is None:
            message = fields_of(langchain.as_chat(message)) or message
            events = (chat.read_message if "role" in message else responses.read_item)(message)
    except RecursionError:
        raise Unreadable("It holds JSON that nests too deeply.") from None
    if events is None:
        raise Unreadable(f"No reader knows {_describe(message)}. {_KNOWN}")
    return _with_talk_before_calls(events)


def _with_talk_before_calls(events: list[Event]) -> list[Event]:
    """Moves text that follows the message's last tool call in front of that call.

    The model wrote the text before it saw the result, so the text is not its final answer.
    """
    acts = [at for at, event in enumerate(events) if isinstance(event, Called | Answered)]
    if not acts or not isinstance(call := events[acts[-1]], Called) or call.is_hosted:
        return events
    last, rest = acts[-1], events[acts[-1] + 1 :]
    talk = [event for event in rest if isinstance(event, Said)]
    return [*events[:last], *talk, call, *(e for e in rest if not isinstance(e, Said))]


def _describe(message: Json) -> str:
    for fields, form in _OTHER_FORMS.items():
        if message.keys() >= set(fields):
            return f"the form of {form}"
    labels = [
        f"{key} {quoted(str(message[key]), 40)}" for key in ("role", "type") if key in message
    ]
    names = quoted(", ".join(message), 120)
    return f"a message with {' and '.join([*labels, f'the fields {names}'])}"
