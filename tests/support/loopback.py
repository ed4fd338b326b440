"""The HTTP server under every fake endpoint."""

import json
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class Exchange(BaseHTTPRequestHandler):
    """One request. If nothing is sent, the server hangs up."""

    def read(self):
        return self.rfile.read(int(self.headers.get("Content-Length", 0)))

    def send(self, status, headers, content=b""):
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(content)}.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def send_json(self, status, headers, body):
        self.send(status, headers, json.dumps(body).encode())

    def _dispatch(self):
        with suppress(ConnectionError):
            self.server.on_request(self)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _dispatch

    def log_message(self, *_):
        pass


class LoopbackServer:
    """Inside `with`, it hands each `Exchange` to the subclass's `handle`."""

    def __init__(self, path=""):
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Exchange)
        self._server.on_request = self.handle
        self.url = f"http://127.0.0.1:{self._server.server_port}{path}"

    def handle(self, exchange):
        raise NotImplementedError

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()
