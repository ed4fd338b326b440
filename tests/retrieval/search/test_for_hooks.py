"""The one search that a coding agent's prompt hook makes."""

import pytest

from app.retrieval.search.prompt import Hint, fit_prompt
from tests.support.server import ok, version_url

TASK = "find the goroutine leak in the server"
DESCRIPTION = "Find a goroutine leak in a Go server."


def hook_search(user, q=TASK, **fields):
    request = {"q": q, "episode": "s1", "expects_outcome": False, "max_chars": 2000} | fields
    return ok(user.post("/v1/search", json=request, headers={"Idempotency-Key": "k"}))


def test_the_prompt_is_stored_nowhere(server, admin, agent, caplog):
    server.configure(trials=True)
    admin.serve("leaks", DESCRIPTION, "Use pprof.")
    caplog.set_level("INFO")
    hook_search(agent, f"{TASK} zanzibar")
    assert len(agent.read("/v1/episodes/default/s1")["skills"]) == 1
    assert server.tables_holding("zanzibar") == []
    assert "zanzibar" not in caplog.text


def test_nothing_takes_the_place_of_an_excluded_skill(admin, agent):
    admin.serve("leaks", DESCRIPTION, "Use pprof.")
    admin.serve("memory", "Find a memory leak in a server.", "Take heap dumps.")
    reply = hook_search(agent, limit=1, min_confidence=0, exclude=["default/leaks"])
    assert (reply["results"], reply["prompt"]) == ([], "")
    assert [skill["offered"] for skill in agent.items("/v1/usage")] == [0, 0]


def test_a_package_is_named_only_if_the_prompt_lacks_some_of_the_skill(admin, reader):
    admin.serve("leaks", DESCRIPTION, "Use pprof.")
    assert hook_search(reader)["results"][0]["package"] is None

    notes = [{"path": "notes.txt", "content": "More."}]
    for changes in ({"body": "Use pprof.\n" * 500}, {"files": notes}):
        version = admin.read(version_url(admin.serve("leaks", DESCRIPTION, **changes)))
        reply = hook_search(reader)
        assert len(reply["prompt"]) <= 2000
        assert reply["results"][0]["package"] == {
            "digest": version["digest"],
            "files": len(version["files"]),
            "size": sum(file["size"] for file in version["files"]),
        }


def test_a_skill_that_does_not_fit_is_no_result(admin, agent):
    admin.serve("leaks", DESCRIPTION, "Use pprof.")
    assert hook_search(agent, max_chars=200)["results"] == []


@pytest.mark.parametrize(
    "line", ["Run the tests.", "先运行测试。", "\U0001f600" * 9, "a" + " " * 70 + "b"]
)
@pytest.mark.parametrize("limit", [1000, 9000])
def test_a_limit_in_characters_holds_and_is_mostly_used(line, limit):
    hints = [Hint("default", f"skill-{n}", 1, f"{line}\n" * 3000) for n in range(2)]
    length = len(fit_prompt(hints, None, limit).text.encode("utf-16-le")) // 2
    assert limit / 3 < length <= limit
