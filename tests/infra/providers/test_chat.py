import json
import time
from functools import partial

import pytest
from pydantic import BaseModel

from app.errors import TooLarge, Unavailable
from app.infra.providers import chat_endpoint as endpoint_module
from app.infra.providers.chat import BadReply
from app.infra.providers.retries import ATTEMPTS
from app.infra.registry import Registry
from app.settings import Settings
from app.text import cut_middle
from tests.support.chat_endpoint import Raw


class Part(BaseModel):
    size: int


class Answer(BaseModel):
    parts: list[Part]


GOOD = {"parts": [{"size": 1}]}
CUT_SHORT = {"choices": [{"message": {"content": '{"parts": []}'}, "finish_reason": "length"}]}


def model_of(endpoint, **settings):
    return Registry(Settings(**endpoint.settings | settings), None, None).chat


def test_there_is_no_model_unless_one_is_configured():
    assert Registry(Settings(), None, None).chat is None


def test_the_schema_is_flat_and_repeated_and_a_fault_is_explained(chat_endpoint):
    wrapped = '<think>{"no"}</think>Sure!\n```json\n{"parts": [{"size": 1}]}\n```'
    chat_endpoint.reply(Raw(429), {"parts": "none"}, wrapped)
    answer = model_of(chat_endpoint, chat_api_key="key").ask(Answer, "Measure.", "A box.")
    assert answer.model_dump() == GOOD
    _, first, second = chat_endpoint.asked
    assert (first.headers["Authorization"], first.material) == ("Bearer key", "A box.")
    assert "$ref" not in str(first.body)
    assert '"size"' in first.instructions
    assert "parts is not valid" in second.instructions


def refusal(message, status=400):
    return Raw(status, {"error": {"message": message}})


@pytest.mark.parametrize(
    ("refused", "kept"),
    [
        ({"max_tokens", "temperature"}, {"response_format", "max_completion_tokens"}),
        ({"temperature"}, {"response_format", "max_completion_tokens"}),
        ({"response_format"}, {"max_tokens", "temperature"}),
        ({"response_format", "max_tokens", "max_completion_tokens"}, set()),
    ],
)
def test_only_the_options_that_a_server_refuses_are_left_out(chat_endpoint, refused, kept):
    chat_endpoint.reply(lambda asked: Raw(400) if refused & set(asked.body) else GOOD)
    model = model_of(chat_endpoint)
    model.ask(Answer, "", "")
    before = len(chat_endpoint.asked)
    model.ask(Answer, "", "")
    (last,) = chat_endpoint.asked[before:]
    assert set(last.body) - {"model", "messages"} == kept


def test_a_bad_key_is_not_blamed_on_the_input(chat_endpoint):
    chat_endpoint.reply(Raw(400, [{"error": {"code": 400, "message": "API key k-1 not valid."}}]))
    with pytest.raises(Unavailable, match=r"400: .API key \[the key\] not valid") as failure:
        model_of(chat_endpoint, chat_api_key="k-1").ask(Answer, "Measure.", "A box.")
    assert failure.type is Unavailable

    chat_endpoint.reply(lambda asked: refusal("Filtered.") if "box" in asked.material else GOOD)
    with pytest.raises(BadReply, match="Filtered"):
        model_of(chat_endpoint).ask(Answer, "Measure.", "A box.")


@pytest.mark.parametrize("route", ["", "/", "/chat/completions"])
def test_an_azure_url_keeps_its_version(chat_endpoint, route):
    chat_endpoint.reply(GOOD)
    url = f"{chat_endpoint.url}{route}?api-version=2024-10-21"
    model_of(chat_endpoint, chat_url=url, chat_api_key="key").ask(Answer, "", "")
    (asked,) = chat_endpoint.asked
    assert (asked.query, asked.headers["api-key"]) == ("api-version=2024-10-21", "key")
    with pytest.raises(ValueError, match="query"):
        Settings(chat_url=f"{url}&key=secret")


@pytest.mark.parametrize("server", ["refuses", "counts the cap", "cuts", "cuts to half"])
def test_prompts_shrink_to_a_short_context(chat_endpoint, server):
    def tokens(asked):
        return len(asked.instructions + asked.material) // 4

    def answer(asked):
        if tokens(asked) + asked.body["max_tokens"] * (server == "counts the cap") <= 4096:
            return GOOD
        if not server.startswith("cuts"):
            return refusal("The request exceeds the available context size.")
        choice = {"message": {"content": json.dumps({"parts": []})}}
        usage = {"prompt_tokens": 4096 if server == "cuts" else 2050}
        return Raw(200, {"choices": [choice], "usage": usage})

    chat_endpoint.reply(answer)
    model, material = model_of(chat_endpoint), partial(cut_middle, "word " * 20_000)
    assert model.ask(Answer, "Measure.", material).model_dump() == GOOD
    before = len(chat_endpoint.asked)
    model.ask(Answer, "Measure.", material)
    (last,) = chat_endpoint.asked[before:]
    assert tokens(last) > 1000


@pytest.mark.parametrize(
    ("reply", "error", "requests"),
    [
        ("A private remark.", BadReply, 2),
        ({"parts": [{"size": "private"}]}, BadReply, 2),
        (Raw(200, CUT_SHORT), BadReply, 2),
        (Raw(200, {"choices": [{"message": {"content": None}}]}), BadReply, 2),
        (Raw(200, ["private"]), Unavailable, 1),
        (Raw(200, "x" * 2**21), Unavailable, 1),
        (Raw(401, {"error": "Not for: A private box."}), Unavailable, 1),
        (Raw(503), Unavailable, ATTEMPTS),
    ],
)
def test_failures_are_bounded_and_quote_nothing(chat_endpoint, reply, error, requests):
    chat_endpoint.reply(reply)
    with pytest.raises(Unavailable) as failure:
        model_of(chat_endpoint).ask(Answer, "Measure.", "A private box.")
    assert (failure.type, len(chat_endpoint.asked)) == (error, requests)
    assert "private" not in failure.value.detail


def test_silence_times_out(chat_endpoint, monkeypatch):
    monkeypatch.setattr(endpoint_module, "FIRST_WAIT_SECONDS", 0)
    chat_endpoint.reply(lambda _: time.sleep(0.2) or GOOD)
    with pytest.raises(Unavailable, match="Timeout"):
        model_of(chat_endpoint, chat_timeout_seconds=0.01).ask(Answer, "", "")


def test_input_is_never_cut_in_silence(chat_endpoint):
    chat_endpoint.reply(GOOD)
    model, material = model_of(chat_endpoint), "start " + "é" * 40_000 + " end"
    with pytest.raises(TooLarge, match="SKILLYARD_CHAT_INPUT_TOKENS"):
        model.ask(Answer, "Measure.", material)
    model.ask(Answer, "Measure.", cut_middle(material, model.room(Answer, "Measure.")))
    (asked,) = chat_endpoint.asked
    assert (asked.material[:5], asked.material[-3:]) == ("start", "end")
