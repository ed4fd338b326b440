"""What a fleet calls: a webhook's receiver, and model endpoints that can hang."""

import json
import threading
import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from app.infra.providers.embedders import Embedders
from app.settings import Settings


class Endpoints:
    """Embeds with the default model, and answers chat with the smallest reply that fits."""

    def __init__(self) -> None:
        self.models_hang = False
        # When each pending version was first announced, by name and number.
        self.announced: dict[tuple[str, int], float] = {}
        self._embedders = Embedders(Settings())
        self._closed = threading.Event()
        answer = self._answer

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                with suppress(OSError, json.JSONDecodeError):  # The caller may have been killed.
                    request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                    reply = json.dumps(answer(self.path, request)).encode()
                    self.send_response(200)
                    self.end_headers()
                    self.wfile.write(reply)

            def log_message(self, *_: object) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self._server.socket.listen(256)
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._server.shutdown()
        self._server.server_close()

    def _answer(self, path: str, request: Any) -> object:
        if path == "/hook":
            version = request["data"]["name"], request["data"]["version"]
            return self.announced.setdefault(version, time.monotonic())
        if self.models_hang:
            return self._closed.wait()  # A request that hangs is never answered.
        if path == "/embeddings":
            embedder = self._embedders.get(self._embedders.configured)
            vectors = embedder.embed(request["input"], max_tokens=256).tolist()
            return {"data": [{"index": at, "embedding": row} for at, row in enumerate(vectors)]}
        least = _least(request["response_format"]["json_schema"]["schema"])
        return {"choices": [{"message": {"content": json.dumps(least)}}]}


def _least(schema: Any) -> object:
    if schema.get("type") == "object":
        return {name: _least(schema["properties"][name]) for name in schema.get("required", ())}
    if schema.get("type") == "array":
        return [_least(schema["items"])] * schema.get("minItems", 0)
    return {"string": "Nothing to note.", "boolean": False, "integer": 1}.get(schema.get("type"))
