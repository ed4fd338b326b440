import pytest

from tests.learning.induction.runs import cancel


@pytest.fixture
def server(start_server):
    return start_server(with_worker=True)


def test_inducing_from_the_command_line(client, run):
    for number in range(2):
        client.record_episode(f"run-{number}", success=True, **cancel(number))
    ran = run("induce")
    assert "Read 2 episodes and made 1 version" in ran.err
    skill = ran.out.splitlines()[1].split()[0]
    assert [source["episode"] for source in run("sources", skill, "--json").json] == [
        "run-0",
        "run-1",
    ]

    assert client.induce().unchanged == 1
    newest, oldest = run("inductions", "--json").json
    assert newest["id"] > oldest["id"]
    assert skill in run("inductions", oldest["id"]).out
    run("induce", "--method", "guess", exits=6)
