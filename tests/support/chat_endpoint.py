"""An OpenAI-compatible chat endpoint on loopback. `start_server(**endpoint.settings)` uses it."""

import json
from dataclasses import dataclass, field

from tests.support.loopback import LoopbackServer


@dataclass
class Raw:
    """An HTTP reply, where a completion was expected."""

    status: int
    body: object = None
    headers: dict = field(default_factory=lambda: {"Retry-After": "0"})


@dataclass
class Asked:
    body: dict
    headers: object
    query: str

    @property
    def instructions(self):
        return self.body["messages"][0]["content"]

    @property
    def material(self):
        return self.body["messages"][-1]["content"]


class ChatEndpoint(LoopbackServer):
    def __init__(self):
        super().__init__("/v1")
        self.asked = []
        self.go_down()
        self.settings = {"chat_url": self.url, "chat_model": "fake-model"}

    def reply(self, *replies):
        """Sets the replies to give in turn. The last one is repeated from then on.

        Each is a dict (sent as JSON), the text itself, `Raw`, or a function from `Asked` to one of
        those.
        """
        self._replies = list(replies)

    def go_down(self):
        self.reply(Raw(503))

    def handle(self, exchange):
        path, _, query = exchange.path.partition("?")
        reply = self._answer(path, Asked(json.loads(exchange.read()), exchange.headers, query))
        exchange.send_json(reply.status, reply.headers, reply.body)

    def _answer(self, path, asked):
        if path != "/v1/chat/completions":
            return Raw(404)
        self.asked.append(asked)
        reply = self._replies.pop(0) if len(self._replies) > 1 else self._replies[0]
        reply = reply(asked) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply
        content = reply if isinstance(reply, str) else json.dumps(reply)
        message = {"role": "assistant", "content": content}
        return Raw(200, {"choices": [{"message": message, "finish_reason": "stop"}]})
