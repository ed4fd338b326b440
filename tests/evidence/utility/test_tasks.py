from app.tasks.corpus import forget_task, remember_task
from tests.evidence.utility.scene import pending_jobs, post_tasks
from tests.support.server import ok, problem

SECRET = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"


def texts(reviewer, **params):
    return sorted(item["task"] for item in reviewer.items("/v1/tasks", **params))


def test_tasks_are_cleaned_cut_and_counted_once(agent, admin):
    same = [
        "Pay the caf\u00e9\nbill",
        "\ufeffPay the cafe\u0301\r\nbill\r\n",
        " Pay\xa0the café\nbill\0",
    ]
    long = ["x" * 500 + "1", "x" * 500 + "2"]
    reply = post_tasks(agent, [*same, *long, "", " \n"])
    assert reply == {"namespace": "default", "added": 2, "task_count": 2}
    assert post_tasks(agent, same)["added"] == post_tasks(agent, [])["added"] == 0
    assert texts(admin) == [same[0], "x" * 500]


def test_a_secret_is_redacted_even_where_the_cut_would_halve_it(server, agent):
    assert post_tasks(agent, [f"Push with {SECRET}", "word " * 96 + SECRET])["added"] == 2
    assert server.tables_holding(SECRET[:12]) == []


def test_a_bad_request_adds_nothing(agent, reader, admin):
    oversized = agent.post("/v1/tasks", json={"tasks": ["Fine.", "é" * 40_000]})
    assert "tasks[1]" in problem(oversized, 413)["detail"]
    for tasks in ("One task.", ["Fine.", 3], ["Fine.", None]):
        problem(agent.post("/v1/tasks", json={"tasks": tasks}), 422)
    problem(reader.post("/v1/tasks", json={"tasks": ["Fine."]}), 403)
    assert texts(admin) == []


def test_reviewers_list_and_delete_their_own_namespaces_tasks(server, admin, agent, reviewer):
    server.namespace("other")
    post_tasks(admin, ["One", "Elsewhere"], namespace="other")
    post_tasks(agent, ["One", "Two", "100% sure"])
    assert texts(reviewer, contains="%") == ["100% sure"]
    first = reviewer.read("/v1/tasks", limit=2)
    listed = first["items"] + reviewer.items("/v1/tasks", cursor=first["next_cursor"])
    ids = {item["task"]: item["id"] for item in listed}
    assert len(listed) == len(ids) == 3

    problem(agent.get("/v1/tasks"), 403)
    problem(agent.delete(f"/v1/tasks/default/{ids['One']}"), 403)
    ok(reviewer.delete(f"/v1/tasks/default/{ids['One']}"))
    for unknown in (ids["One"], "not-hex", "%00"):
        problem(reviewer.delete(f"/v1/tasks/default/{unknown}"), 404, "task_not_found")
    deletion = reviewer.post("/v1/tasks/deletions", json={"ids": [ids["Two"], "nothing"]})
    assert ok(deletion) == {"deleted": 1}
    assert texts(admin) == ["100% sure", "Elsewhere", "One"]
    assert len(admin.items("/v1/audit", action="tasks.delete")) == 2


def test_only_a_new_task_queues_a_job_and_only_an_unposted_one_is_forgotten(server, admin):
    ((namespace_id,),) = server.sql("SELECT id FROM namespaces")

    def run(function, values):
        with server.registry.db.transaction() as session:
            return [function(session, namespace_id, value) for value in values]

    keys = run(remember_task, ["Reported", "Also posted"])
    assert pending_jobs(server) == 1
    server.sql("DELETE FROM procrastinate_jobs")
    assert run(remember_task, ["Reported\n", " "]) == [keys[0], None]
    assert post_tasks(admin, ["Also posted"])["added"] == 0
    assert pending_jobs(server) == 0

    run(forget_task, keys)
    assert texts(admin) == ["Also posted"]
    assert pending_jobs(server) == 1
