import asyncio

import pytest

from skillyard import AsyncClient, Client, errors
from tests.client.support import json_lines
from tests.episodes.test_parts import TRANSCRIPT, answer, calls, numbered
from tests.support.server import ADMIN_TOKEN

MESSAGES = [TRANSCRIPT[0]] + [
    message for n in range(30) for message in (calls(f"c{n}"), answer(f"c{n}", f"line {n}"))
]
RESULTS = [f"line {n}" for n in range(30)]


@pytest.fixture
def server(start_server):
    return start_server(max_episode_part_bytes=1000, max_episode_steps=100)


def test_a_long_run_goes_in_whole_though_every_first_reply_is_lost(gateway):
    answered = set()

    def lose_first_reply(seen, forward):
        reply, key = forward(), seen.headers.get("idempotency-key")
        return reply if key in answered else answered.add(key)

    gateway.intercept = lose_first_reply
    with Client(gateway.url, ADMIN_TOKEN) as client:
        for fields in ({"steps": numbered(0, 100)}, {"messages": MESSAGES}):
            recorded = client.record_episode("a", task="Go", success=True, **fields)
            assert (recorded.created, recorded.success) == ("steps" in fields, True)
            steps = client.get_episode("a").steps
            if "steps" in fields:
                assert [{"action": step.action} for step in steps] == fields["steps"]
        assert [step.result for step in steps] == RESULTS


def test_the_async_client_and_streamed_steps_are_cut_too(server):
    async def record():
        async with AsyncClient(server.url, ADMIN_TOKEN) as client:
            async with client.episode("Go", id="a") as run:
                await client.append_steps("a", numbered(0, 99), start=0)
                await run.step("stop")
                await run.finish(success=True)
            await client.record_episode("b", messages=MESSAGES)
            return await client.get_episode("a", start=97), await client.get_episode("b")

    streamed, transcript = asyncio.run(record())
    assert [step.action for step in streamed.steps] == ["go 97", "go 98", "stop"]
    assert [step.result for step in transcript.steps] == RESULTS


def test_import_sends_a_long_line_in_parts_and_again_adds_nothing(run, client):
    for _ in range(2):
        run("import", "-", stdin=json_lines({"id": "a", "success": False, "messages": MESSAGES}))
        episode = client.get_episode("a")
        assert (episode.success, [step.result for step in episode.steps]) == (False, RESULTS)


@pytest.mark.parametrize(
    "fields",
    [
        {"task": "Go", "steps": numbered(0, 200)},
        {"task": "Go", "steps": [{"action": "a" * 2000}]},
        {"messages": [TRANSCRIPT[0], calls("a"), answer("a", "b" * 2000)]},
    ],
)
def test_a_run_that_is_too_large_even_in_parts_keeps_its_outcome(client, fields):
    with pytest.raises(errors.InvalidInput, match="The outcome was recorded"):
        client.record_episode("a", success=True, **fields)
    assert client.get_episode("a").success is True


def test_another_attempt_under_the_same_id_replaces_nothing(client):
    client.record_episode("a", task="Go", success=True, steps=numbered(0, 2))
    with pytest.raises(errors.Conflict):
        client.record_episode("a", task="Go", success=False, steps=numbered(0, 100))
    assert client.get_episode("a").step_count == 2


@pytest.mark.parametrize("kind", ["steps", "messages"])
def test_a_resend_loses_no_step_if_interrupted_and_keeps_no_surplus(client, kind):
    items = numbered(0, 90) if kind == "steps" else MESSAGES
    whole = client.record_episode("a", task="Go", success=True, **{kind: items}).step_count
    # The last item is refused, so only the parts before it arrive.
    broken = [*items[:45], {"action": "a" * 2000, "role": "user", "content": "a"}]
    with pytest.raises(errors.InvalidInput):
        client.record_episode("a", task="Go", **{kind: broken})
    assert client.get_episode("a").step_count == whole
    shorter = client.record_episode(
        "a", task="Go", **{kind: items[: 61 if kind == "steps" else 41]}
    )
    assert shorter.step_count == (61 if kind == "steps" else 20)
