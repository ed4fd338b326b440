"""Uvicorn's HTTP protocol, with a limit on a request's URL and headers.

Its own has none, so it would hold whatever a caller without a token went on sending.
"""

from uvicorn.protocols.http.httptools_impl import STATUS_LINE, HttpToolsProtocol

from app.settings import KIB
from app.web.http.error_replies import problem_response
from app.web.http.middleware import log, new_request_id

# This is also the longest URL that the parser accepts.
MAX_HEAD_BYTES = 64 * KIB
# Closing at once, with data unread, would reset the connection and lose the reply.
_LINGER_SECONDS = 2


class BoundedProtocol(HttpToolsProtocol):
    # The bytes received since the parser last finished the headers or a piece of the body. This
    # limits a chunked body's trailers too.
    _held = 0

    def data_received(self, data: bytes) -> None:
        while data and self._held < MAX_HEAD_BYTES and not self.transport.is_closing():
            room = MAX_HEAD_BYTES - self._held
            piece, data = data[:room], data[room:]
            self._held += len(piece)
            super().data_received(piece)
            if self._held == MAX_HEAD_BYTES:
                self._refuse()

    def on_headers_complete(self) -> None:
        self._held = 0
        super().on_headers_complete()

    def on_body(self, body: bytes) -> None:
        self._held = 0
        super().on_body(body)

    def send_400_response(self, msg: str) -> None:
        self._answer(
            400,
            "invalid_http",
            "This is not valid HTTP/1.1. Look for a raw space in the URL or a header's name.",
        )
        self.transport.close()

    def _refuse(self) -> None:
        if self.cycle and not self.cycle.response_complete:
            self.transport.close()
            return
        self._answer(
            413,
            "request_too_large",
            f"The URL and headers are over the limit of {MAX_HEAD_BYTES:,} bytes. "
            "Send a long query in the body of a POST.",
        )
        self.loop.call_later(_LINGER_SECONDS, self.transport.close)

    def _answer(self, status: int, code: str, detail: str) -> None:
        """The application never sees this request, so its id and its log line come from here."""
        request_id = new_request_id()
        reply = problem_response(
            status, code, detail, headers={"Connection": "close", "X-Request-Id": request_id}
        )
        headers = b"".join(b"%b: %b\r\n" % header for header in reply.raw_headers)
        self.transport.write(STATUS_LINE[status] + headers + b"\r\n" + reply.body)
        fields = {"request_id": request_id, "method": "other", "route": "none", "status": status}
        log.info("request", extra={"fields": fields})
