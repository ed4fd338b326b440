"""An OpenAI-compatible `/embeddings` endpoint."""

import logging
import time
from collections.abc import Sequence
from functools import partial

import httpx
import numpy as np

from app.errors import Unavailable
from app.infra.providers.embedders.base import Vectors, normalise
from app.infra.providers.endpoints import describe_refusal, key_headers, route_url
from app.infra.providers.retries import TransientFailure, is_transient, with_retries
from app.text import cut_to_bytes

_FIRST_BATCH_SIZE = 64
# Texts are cut by bytes, not characters. A Chinese character is three bytes and about one token, so
# bytes per token vary less between languages than characters per token.
_BYTES_PER_TOKEN = 4
# A refused text is halved and sent again, down to this size. A shorter prefix would not represent
# it.
_MIN_BYTES = 48
_PROBE = "Are you there?"
_FIRST_WAIT_SECONDS = 0.25
# A background job's timeout is twice the time of its last request, within these bounds. A slow
# endpoint then gets enough time, and a lost request does not hold the job for long.
_FIRST_PATIENCE_SECONDS = 15.0
_MAX_PATIENCE_SECONDS = 120.0
# After a failure, requests skip the endpoint for this long and do not each wait for a timeout.
REST_SECONDS = 5.0

log = logging.getLogger(__name__)


class _Refusal(Exception):
    """The endpoint answered, but with no vectors. The cause may be one text, or the batch size."""

    def __init__(self, cause: str, response: httpx.Response) -> None:
        super().__init__(cause)
        self.response = response


class _Breakdown(TransientFailure):
    """The connection broke, or a proxy reported a failure. A text may have crashed the endpoint."""


class RemoteEmbedder:
    def __init__(self, url: str, model: str, *, api_key: str | None, timeout: float) -> None:
        self._url = route_url(url, "/embeddings")
        self._model = model
        self._timeout = timeout
        self._http = httpx.Client(headers=key_headers(url, api_key))
        self._key = api_key
        self._batch_size = _FIRST_BATCH_SIZE
        self._resting_until = 0.0
        self._patience = _FIRST_PATIENCE_SECONDS

    def embed(self, texts: Sequence[str], *, max_tokens: int, patient: bool = False) -> Vectors:
        if not patient and self._resting_until:
            if time.monotonic() < self._resting_until:
                raise _unavailable("it did not answer a moment ago")
            # This request tests whether the endpoint is back. Others keep skipping it meanwhile.
            self._resting_until = time.monotonic() + self._timeout
        # Endpoints refuse an empty string.
        inputs = [
            cut_to_bytes(text, max_tokens * _BYTES_PER_TOKEN).strip() or "." for text in texts
        ]
        rows: list[Vectors] = []
        try:
            while batch := inputs[len(rows) : len(rows) + self._batch_size]:
                rows += list(self._persist(batch) if patient else self._embed_batch(batch, False))
        except (TransientFailure, _Refusal) as failure:
            # A refusal is quick, so the endpoint is not skipped after one.
            is_down = isinstance(failure, TransientFailure)
            self._resting_until = time.monotonic() + REST_SECONDS if is_down else 0.0
            log.warning("The embedding endpoint failed: %s", failure)
            raise _unavailable(str(failure)) from None
        self._resting_until = 0.0
        return np.stack(rows)

    def _persist(self, inputs: list[str]) -> Vectors:
        """Embeds with retries, and isolates any text that crashes the endpoint.

        A breakdown may be a passing outage. So the batch is bisected only if the breakdown recurs
        while a harmless probe succeeds.
        """
        try:
            return self._retry(inputs)
        except _Breakdown:
            self._probe(patient=True)
        if middle := len(inputs) // 2:
            return np.concatenate([self._persist(inputs[:middle]), self._persist(inputs[middle:])])
        try:
            # The probe may have succeeded only because an outage had just ended, so the text gets
            # one more round of attempts.
            return self._retry(inputs)
        except _Breakdown as breakdown:
            return self._set_aside(breakdown, patient=True)

    def _retry(self, inputs: list[str]) -> Vectors:
        return with_retries(partial(self._embed_batch, inputs, True), _FIRST_WAIT_SECONDS)

    def _embed_batch(self, inputs: list[str], patient: bool) -> Vectors:
        try:
            return self._request(inputs, patient)
        except _Refusal as refusal:
            self._probe(patient)
            if len(inputs) == 1:
                return self._embed_start(inputs[0], patient)
            return self._embed_halves(inputs, patient, refusal)

    def _embed_halves(self, inputs: list[str], patient: bool, refusal: _Refusal) -> Vectors:
        middle = (len(inputs) + 1) // 2
        halves, were_taken = [], True
        for half in (inputs[:middle], inputs[middle:]):
            try:
                halves.append(self._request(half, patient))
            except _Refusal as again:
                were_taken = False
                halves.append(
                    self._embed_halves(half, patient, again)
                    if len(half) > 1
                    else self._embed_start(half[0], patient)
                )
        # Both halves were accepted, so the batch was too large, and later batches are made smaller.
        # A server error may have been a passing fault, so it does not count.
        if were_taken and not refusal.response.is_server_error:
            self._batch_size = min(self._batch_size, middle)
        return np.concatenate(halves)

    def _embed_start(self, text: str, patient: bool) -> Vectors:
        """Sends the text again, halving it after each refusal. If all fail, its vector is zero."""
        while True:
            try:
                return self._request([text], patient)
            except _Refusal as refusal:
                if (size := len(text.encode()) // 2) < _MIN_BYTES:
                    return self._set_aside(refusal, patient)
                text = cut_to_bytes(text, size)

    def _set_aside(self, cause: Exception, patient: bool) -> Vectors:
        # The probe raises if the endpoint has gone down meanwhile, so that an outage is not blamed
        # on the text. It also gives the size of the zero vector.
        zero = np.zeros_like(self._probe(patient))
        log.warning("A text is set aside, as the endpoint cannot embed it: %s", cause)
        return zero

    def _probe(self, patient: bool) -> Vectors:
        """Raises if even a harmless text is refused."""
        try:
            return self._request([_PROBE], patient)
        except _Refusal as refusal:
            if is_transient(refusal.response):
                raise TransientFailure(str(refusal), refusal.response) from None
            raise

    def _request(self, inputs: list[str], patient: bool) -> Vectors:
        started = time.monotonic()
        try:
            response = self._http.post(
                self._url,
                json={"model": self._model, "input": inputs},
                timeout=max(self._timeout, self._patience) if patient else self._timeout,
            )
        except httpx.HTTPError as error:
            broke_off = isinstance(error, httpx.RemoteProtocolError | httpx.ReadError)
            kind = _Breakdown if broke_off else TransientFailure
            raise kind(f"{type(error).__name__}: {error}") from None
        finally:
            if patient:
                twice = 2 * (time.monotonic() - started)
                self._patience = min(max(twice, _FIRST_PATIENCE_SECONDS), _MAX_PATIENCE_SECONDS)
        if response.is_success:
            return _read_vectors(response, len(inputs))
        cause = describe_refusal(response.status_code, response.content, self._key, inputs)
        # llama.cpp and Ollama answer 500 to a text that they cannot take.
        if not is_transient(response) or response.status_code == 500:
            raise _Refusal(cause, response)
        is_busy = response.is_client_error or "retry-after" in response.headers
        raise (TransientFailure if is_busy else _Breakdown)(cause, response)


def _read_vectors(response: httpx.Response, count: int) -> Vectors:
    try:
        items = sorted(response.json()["data"], key=lambda item: item.get("index", 0))
        rows = np.array([item["embedding"] for item in items], dtype=np.float64)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _Refusal("its reply is not a list of embeddings", response) from None
    if rows.ndim != 2 or len(rows) != count:
        raise _Refusal("its reply does not hold one vector per text", response)
    if not np.isfinite(rows).all() or not rows.any(axis=1).all():
        raise _Refusal("its reply holds an empty or infinite vector", response)
    return normalise(rows)


def _unavailable(cause: str) -> Unavailable:
    return Unavailable("embedder_unavailable", f"The embedding endpoint failed ({cause}).")
