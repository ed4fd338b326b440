"""What an episode says of itself besides its task and steps."""

import pytest
from pydantic import ValidationError

from app.episodes.projects import project_name
from app.episodes.record import EpisodeReport
from tests.support.server import ok, problem

URL = "/v1/episodes/default/session-1"
COUNTS = {
    "agent": "claude-code",
    "model": "large",
    "expects_outcome": False,
    "started_at": "2024-03-01T09:00:00Z",
    "cost_usd": 0.42,
    "duration_seconds": 310.5,
    "tool_calls": 17,
    "signs": {"tests": "passed", "lint": None, "interrupted": False, "committed": True},
}
TOKENS = {"input": 10, "output": 20, "cache_read": 300, "cache_write": 4000}


def test_counts_alone_make_an_episode_and_signs_are_no_outcome(server, agent):
    project = "https://bob:hunter2-pw@github.com/acme/shop.git"
    assert agent.put(URL, json=COUNTS | {"tokens": TOKENS, "project": project}).status_code == 201

    (listed,) = agent.items("/v1/episodes", project="github.com/acme/shop", agent="claude-code")
    assert listed.items() >= COUNTS.items()
    assert listed["tokens"] == TOKENS | {"total": 4330}
    assert (listed["task"], listed["success"]) == (None, None)
    assert agent.items("/v1/episodes", agent="codex") == []
    assert server.tables_holding("hunter2-pw") == []


def test_totals_are_replaced_and_an_import_adds_to_the_same_episode(agent):
    ok(agent.put(URL, json=COUNTS | {"tokens": TOKENS}))
    imported = agent.put(URL, json={"task": "Fix the leak", "steps": [{"action": "go test"}]})
    assert imported.status_code == 200
    for _ in range(2):
        ok(agent.put(URL, json={"agent": "claude-code", "tokens": {"input": 50}, "tool_calls": 20}))

    episode = agent.read(URL)
    assert (episode["task"], episode["step_count"]) == ("Fix the leak", 1)
    assert (episode["tokens"]["total"], episode["tokens"]["output"]) == (50, None)
    assert (episode["tool_calls"], episode["cost_usd"]) == (20, 0.42)


def test_an_episode_needs_a_task_or_an_agent(agent):
    problem(agent.put(URL, json={"tokens": 5}), 422, "task_required")


@pytest.mark.parametrize(
    ("body", "parts"),
    [
        ({"tokens": 30}, (None, None, None, 30)),
        ({"total_tokens": 30}, (None, None, None, 30)),
        ({"input_tokens": 10, "output_tokens": 20}, (10, 20, None, 30)),
        ({"tokens": {"prompt_tokens": 10, "completion_tokens": 20}}, (10, 20, None, 30)),
        (
            {"usage": {"input_tokens": 10, "output_tokens": 20, "cache_read_input_tokens": 5}},
            (10, 20, 5, 35),
        ),
        (
            {
                "usage": {
                    "prompt_tokens": 10,
                    "completion_tokens": 20,
                    "total_tokens": 30,
                    "prompt_tokens_details": {"cached_tokens": 4},
                }
            },
            (6, 20, 4, 30),
        ),
    ],
)
def test_tokens_are_read_in_their_usual_spellings(body, parts):
    tokens = EpisodeReport(**body).tokens
    assert (tokens.input, tokens.output, tokens.cache_read, tokens.total) == parts


def test_other_spellings_are_taken_only_if_they_hold_numbers():
    report = EpisodeReport(total_cost_usd=0.5, duration_ms=1500, tool_calls=[{}, {}])
    assert (report.cost_usd, report.duration_seconds, report.tool_calls) == (0.5, 1.5, 2)
    report = EpisodeReport(cost="high", duration="long", usage="heavy")
    assert (report.cost_usd, report.duration_seconds, report.tokens) == (None, None, None)


@pytest.mark.parametrize(
    "body",
    [
        {"tokens": -1},
        {"tokens": {"inptu": 5}},
        {"tokens": {"input": 2**63}},
        {"cost": -0.01},
        {"started_at": "0001-01-01T00:00:00+05:00"},
        {"signs": {"tests": "green"}},
    ],
)
def test_impossible_values_are_refused(body):
    with pytest.raises(ValidationError):
        EpisodeReport(**body)


@pytest.mark.parametrize(
    ("given", "name"),
    [
        ("git@github.com:acme/shop.git", "github.com/acme/shop"),
        ("ssh://git@github.com:22/acme/shop.git/", "github.com/acme/shop"),
        ("https://bob:p/a@ss@github.com/acme/shop?token=abc", "github.com/acme/shop"),
        ("github.com/acme/shop", "github.com/acme/shop"),
        ("bob@box:/home/bob/shop.git", "box/shop"),
        ("/home/bob/code/shop/.git", "shop"),
        ("C:\\Users\\bob\\shop", "shop"),
        ("shop", "shop"),
        ("/Users/bob/", None),
        ("~", None),
    ],
)
def test_a_project_holds_no_credentials_or_home_folder(given, name):
    assert project_name(given) == name
