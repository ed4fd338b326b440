"""An OpenAI-compatible embeddings endpoint on loopback."""

import json

import numpy as np

from tests.support.loopback import LoopbackServer


class Endpoint(LoopbackServer):
    """Answers with the real model's vectors, in 385 dimensions and with far higher cosines."""

    def __init__(self, embedder):
        super().__init__("/v1")
        self.embedder = embedder
        # Called with each request's texts. It may return (status, headers, body) to answer with.
        self.intercept = lambda texts: None
        self.path = "/v1/embeddings"
        self.offset = 1.5
        self.texts = []
        self.keys = set()
        self.settings = {"embedding_url": self.url, "embedding_model": "remote-model"}

    def handle(self, exchange):
        texts = json.loads(exchange.read())["input"]
        self.keys.add(exchange.headers["Authorization"])
        exchange.send_json(*self.answer(exchange.path, texts))

    def answer(self, path, texts):
        if path != self.path or not all(texts):
            return 400, {}, {}
        if reply := self.intercept(texts):
            return reply
        self.texts += texts
        vectors = self.embedder.embed(texts, max_tokens=256)
        rows = np.hstack([np.full((len(texts), 1), self.offset), vectors]).tolist()
        data = [{"index": index, "embedding": row} for index, row in enumerate(rows)]
        return 200, {}, {"data": data[::-1]}

    def go_down(self):
        self.intercept = lambda texts: (503, {"Retry-After": "0"}, {})

    def come_back(self):
        self.intercept = lambda texts: None
