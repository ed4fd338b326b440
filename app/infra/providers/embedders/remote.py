"""An OpenAI-compatible `/embeddings` endpoint."""

import logging
import time
from collections.abc import Sequence

import httpx
import numpy as np

from app.errors import Unavailable
from app.infra.providers.embedders.base import Vectors, normalise
from app.infra.providers.retries import TransientFailure, is_transient, with_retries

_BATCH_SIZE = 64
_CHARACTERS_PER_TOKEN = 4
_FIRST_WAIT_SECONDS = 0.25
# A background job's timeout is twice the time of its last request, within these bounds. A slow
# endpoint then gets enough time, and a lost request does not hold the job for long.
_FIRST_PATIENCE_SECONDS = 15.0
_MAX_PATIENCE_SECONDS = 120.0
# After a failure, requests skip the endpoint for this long and do not each wait for a timeout.
REST_SECONDS = 5.0

log = logging.getLogger(__name__)


class _Refusal(Exception):
    """The same request would fail again."""


class RemoteEmbedder:
    def __init__(self, url: str, model: str, *, api_key: str | None, timeout: float) -> None:
        self._url = f"{url}/embeddings"
        self._model = model
        self._timeout = timeout
        self._http = httpx.Client(headers={"Authorization": f"Bearer {api_key}"} if api_key else {})
        self._resting_until = 0.0
        self._patience = _FIRST_PATIENCE_SECONDS

    def embed(self, texts: Sequence[str], *, max_tokens: int, patient: bool = False) -> Vectors:
        if not patient and self._resting_until:
            if time.monotonic() < self._resting_until:
                raise _unavailable("it did not answer a moment ago")
            # This request tests whether the endpoint is back. Others keep skipping it meanwhile.
            self._resting_until = time.monotonic() + self._timeout
        # Endpoints refuse an empty string.
        inputs = [text[: max_tokens * _CHARACTERS_PER_TOKEN].strip() or "." for text in texts]
        try:
            batches = [
                self._request_with_retries(inputs[start : start + _BATCH_SIZE], patient)
                for start in range(0, len(inputs), _BATCH_SIZE)
            ]
        except (TransientFailure, _Refusal) as failure:
            # A refusal is quick and may concern only this text, so the endpoint is not skipped
            # after one.
            is_down = isinstance(failure, TransientFailure)
            self._resting_until = time.monotonic() + REST_SECONDS if is_down else 0.0
            log.warning("The embedding endpoint failed: %s", failure)
            raise _unavailable(str(failure)) from None
        self._resting_until = 0.0
        return np.concatenate(batches)

    def _request_with_retries(self, inputs: list[str], patient: bool) -> Vectors:
        if not patient:
            return self._request(inputs, self._timeout)
        return with_retries(lambda: self._request_patiently(inputs), _FIRST_WAIT_SECONDS)

    def _request_patiently(self, inputs: list[str]) -> Vectors:
        started = time.monotonic()
        try:
            return self._request(inputs, max(self._timeout, self._patience))
        finally:
            twice = 2 * (time.monotonic() - started)
            self._patience = min(max(twice, _FIRST_PATIENCE_SECONDS), _MAX_PATIENCE_SECONDS)

    def _request(self, inputs: list[str], timeout: float) -> Vectors:
        try:
            response = self._http.post(
                self._url, json={"model": self._model, "input": inputs}, timeout=timeout
            )
        except httpx.HTTPError as error:
            raise TransientFailure(f"{type(error).__name__}: {error}") from None
        if not response.is_success:
            cause = f"it answered {response.status_code} {response.reason_phrase}"
            raise TransientFailure(cause, response) if is_transient(response) else _Refusal(cause)
        return _read_vectors(response, len(inputs))


def _read_vectors(response: httpx.Response, count: int) -> Vectors:
    try:
        items = sorted(response.json()["data"], key=lambda item: item.get("index", 0))
        rows = np.array([item["embedding"] for item in items], dtype=np.float64)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise _Refusal("its reply is not a list of embeddings") from None
    if rows.ndim != 2 or len(rows) != count:
        raise _Refusal("its reply does not hold one vector per text")
    if not np.isfinite(rows).all() or not rows.any(axis=1).all():
        raise _Refusal("its reply holds an empty or infinite vector")
    return normalise(rows)


def _unavailable(cause: str) -> Unavailable:
    return Unavailable("embedder_unavailable", f"The embedding endpoint failed ({cause}).")
