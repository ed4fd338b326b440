from skillyard import Client
from tests.client.support import skill_md, write_tree
from tests.skills.test_runs.scene import FAILING, PASSING
from tests.support.server import ADMIN_TOKEN, wait_until


def test_a_skill_is_tested_before_it_is_published_and_after(run, server, start_server):
    folder = write_tree("hello", {"SKILL.md": skill_md()})
    assert "No tests" in run("test", folder, exits=1).out

    write_tree(folder, {"tests/test_it.py": FAILING})
    waiting = run("test", folder, "--wait", 0, "--json", exits=7).json
    start_server(with_worker=True)
    with Client(server.url, ADMIN_TOKEN) as client:
        wait_until(lambda: client.get_test_run(waiting["id"]).state == "failed")
    assert server.tables_holding("Say hello") == []

    run("publish", folder)
    wait_until(lambda: "assert (1 + 1) == 3" in run("test-log", "hello").out)
    assert "unpassed tests stayed pending" in run("review", "approve", "--all").err
    assert "default/hello@1" in run("review", "retest", "hello").out

    write_tree(folder, {"tests/test_it.py": PASSING})
    assert "The tests passed." in run("test", folder).out
