"""A receiver of webhooks on loopback."""

from tests.support.loopback import LoopbackServer


class Receiver(LoopbackServer):
    def __init__(self):
        super().__init__("/hidden-path")
        self.received, self.status, self.headers = [], 200, {"Location": "/elsewhere"}

    def handle(self, exchange):
        self.received.append((exchange.read(), dict(exchange.headers)))
        exchange.send(self.status, self.headers)
