import time

import pytest
from pydantic import BaseModel

from app.errors import TooLarge, Unavailable
from app.infra.providers import chat
from app.infra.providers.chat import ATTEMPTS, BadReply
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
    return Registry(Settings(**endpoint.settings, **settings), None, None).chat


def test_there_is_no_model_unless_one_is_configured():
    assert Registry(Settings(), None, None).chat is None


def test_the_schema_is_flat_and_repeated_and_a_fault_is_explained(chat_endpoint):
    wrapped = '<think>{"no"}</think>Sure!\n```json\n{"parts": [{"size": 1}]}\n```'
    chat_endpoint.reply(Raw(429), {"parts": "none"}, wrapped)
    answer = model_of(chat_endpoint, chat_api_key="key").ask(Answer, "Measure.", "A box.")
    assert answer.model_dump() == GOOD
    _, first, second = chat_endpoint.asked
    assert (first.authorization, first.material) == ("Bearer key", "A box.")
    assert "$ref" not in str(first.body)
    assert '"size"' in first.instructions
    assert "parts is not valid" in second.instructions


def test_options_that_a_server_refuses_are_left_out(chat_endpoint):
    chat_endpoint.reply(lambda asked: Raw(400) if "response_format" in asked.body else GOOD)
    model = model_of(chat_endpoint)
    assert model.ask(Answer, "", "") == model.ask(Answer, "", "")
    assert len(chat_endpoint.asked) == 3


@pytest.mark.parametrize(
    ("reply", "error", "requests"),
    [
        ("A private remark.", BadReply, 2),
        ({"parts": [{"size": "private"}]}, BadReply, 2),
        (Raw(200, CUT_SHORT), BadReply, 2),
        (Raw(200, {"choices": [{"message": {"content": None}}]}), BadReply, 2),
        (Raw(200, ["private"]), Unavailable, 1),
        (Raw(200, "x" * 2**21), Unavailable, 1),
        (Raw(401, "private"), Unavailable, 1),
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
    monkeypatch.setattr(chat, "FIRST_WAIT_SECONDS", 0)
    chat_endpoint.reply(lambda _: time.sleep(0.2) or GOOD)
    with pytest.raises(Unavailable, match="Timeout"):
        model_of(chat_endpoint, chat_timeout_seconds=0.01).ask(Answer, "", "")


def test_input_is_never_cut_in_silence(chat_endpoint):
    chat_endpoint.reply(GOOD)
    model, material = model_of(chat_endpoint), "start " + "é" * 20_000 + " end"
    with pytest.raises(TooLarge, match="SKILLYARD_CHAT_INPUT_TOKENS"):
        model.ask(Answer, "Measure.", material)
    model.ask(Answer, "Measure.", cut_middle(material, model.room(Answer, "Measure.")))
    (asked,) = chat_endpoint.asked
    assert (asked.material[:5], asked.material[-3:]) == ("start", "end")
