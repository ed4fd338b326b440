"""An OpenAI-compatible chat endpoint, as the model under test or as the judge."""

import os
import re
from contextlib import suppress
from threading import Event
from typing import Any

import httpx

from skillyard._evaluating.answers import Answer, shortened
from skillyard._sessions.rows import number, string
from skillyard.models import EvalStep

FIRST_WAIT_SECONDS = 1.0
_TRIES = 3
_CAUSE_CHARACTERS = 300
_THINKING = re.compile(r"\A\s*<think>.*?</think>", re.DOTALL)


class Endpoint:
    mode = "chat"

    def __init__(self, url: str, model: str | None, timeout: float) -> None:
        # An endpoint that serves only one model accepts any name.
        self.name = model or "default"
        self._url, self._timeout = f"{url.rstrip('/')}/chat/completions", timeout
        key = os.environ.get("SKILLYARD_CHAT_API_KEY", "").strip()
        self._http = httpx.Client(headers={"Authorization": f"Bearer {key}"} if key else {})
        self._stopped = Event()

    def answer(self, step: EvalStep) -> Answer:
        bare = {"model": self.name, "messages": step.messages}
        strict = {"temperature": 0, "response_format": step.response_format}
        try:
            response = self._post(bare | strict if step.response_format else bare)
            if step.response_format and response.status_code in (400, 422):
                response = self._post(bare)  # Some servers refuse one of those options.
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            return Answer(error=f"The endpoint failed ({type(error).__name__}).")
        if response.status_code != 200:
            return Answer(
                error=f"The endpoint answered {response.status_code}. {_cause(response)}".strip()
            )
        return _read(response)

    def stop(self) -> None:
        self._stopped.set()
        self._http.close()

    def _post(self, request: dict[str, Any]) -> httpx.Response:
        for earlier in range(_TRIES - 1):
            try:
                response = self._http.post(self._url, json=request, timeout=self._timeout)
                if response.status_code != 429 and response.status_code < 500:
                    return response
            except httpx.NetworkError:
                pass
            self._stopped.wait(FIRST_WAIT_SECONDS * 4**earlier)
        return self._http.post(self._url, json=request, timeout=self._timeout)


def _cause(response: httpx.Response) -> str:
    if response.status_code in (401, 403):  # Such a reply can quote the key.
        return "Check SKILLYARD_CHAT_API_KEY."
    with suppress(ValueError):
        match response.json():
            case {"error": {"message": str(message)} | str(message)} | {"message": str(message)}:
                return shortened(message, _CAUSE_CHARACTERS)
    return "Check --endpoint, which usually ends in /v1." if response.status_code == 404 else ""


def _read(response: httpx.Response) -> Answer:
    try:
        reply = response.json()
        text = _THINKING.sub("", reply["choices"][0]["message"]["content"] or "").strip()
        usage = reply.get("usage") or {}
        parts = number(usage.get("prompt_tokens")) + number(usage.get("completion_tokens"))
        cost = usage.get("cost")
    except (ValueError, LookupError, TypeError, AttributeError):
        return Answer(error="The endpoint's reply is not a chat completion.")
    return Answer(
        text,
        error=None if text else "The model's reply is empty.",
        model=string(reply.get("model")),
        tokens=number(usage.get("total_tokens")) or parts or None,
        seconds=response.elapsed.total_seconds(),
        cost_usd=cost if isinstance(cost, int | float) else None,
    )
