"""A model on loopback that makes the tool calls it is told to, in both agents' protocols."""

import json
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


@dataclass
class ScriptedModel:
    url: str = ""
    # The tool calls still to make, one for each request. With none left, it ends the turn.
    calls: list[Json] = field(default_factory=list)
    requests: list[Json] = field(default_factory=list)

    def reply_to(self, path: str, request: Json) -> list[Json]:
        # An agent also asks for titles and summaries, and offers no tools then.
        call = self.calls.pop(0) if request.get("tools") and self.calls else None
        self.requests.append(request)
        return _responses_events(call) if "/responses" in path else _messages_events(call, request)


@contextmanager
def scripted_model(kind: type[ScriptedModel] = ScriptedModel) -> Iterator[ScriptedModel]:
    model = kind()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            if not self.path.partition("?")[0].endswith(("/messages", "/responses")):
                self.send_error(404)
                return
            self.send_response(200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            for event in model.reply_to(self.path, json.loads(body)):
                self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            server.shutdown()


def _messages_events(call: Json | None, request: Json) -> list[Json]:
    id = uuid.uuid4().hex
    block: Json = {"type": "text", "text": ""}
    delta = {"type": "text_delta", "text": "Done."}
    if call:
        block = {"type": "tool_use", "id": f"toolu_{id}", "name": call["name"], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(call["arguments"])}
    usage = {"input_tokens": INPUT_TOKENS, "output_tokens": OUTPUT_TOKENS}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": request["model"]}
    ending = {"stop_reason": "tool_use" if call else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": ending, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses_events(call: Json | None) -> list[Json]:
    id = uuid.uuid4().hex
    text = [{"type": "output_text", "text": "Done."}]
    item: Json = {"type": "message", "role": "assistant", "id": f"msg_{id}", "content": text}
    if call:
        arguments = json.dumps(call["arguments"])
        item = call | {"type": "function_call", "call_id": f"call_{id}", "arguments": arguments}
    usage = {
        "input_tokens": INPUT_TOKENS,
        "output_tokens": OUTPUT_TOKENS,
        "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
    }
    return [
        {"type": "response.created", "response": {"id": f"resp_{id}"}},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{id}", "usage": usage}},
    ]
