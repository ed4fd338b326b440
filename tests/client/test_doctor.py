import gzip
import json
from pathlib import Path

import pytest

from skillyard import InvalidInput
from skillyard._operations import utility
from skillyard._sources.task_lists import read_tasks
from tests.client.support import json_lines, skill_md, write_tree
from tests.evidence.utility.scene import FLIGHTS, SKILLS, TASKS, VERDICTS, refresh, serve_skills

TWO = ["Pay the café, then leave", "[urgent] Call back"]
LINES = "\n".join(TWO)
TASK_FILES = {
    "plain.txt": f"\n{LINES}\n\n".encode(),
    "padded.txt": LINES.replace("\n", "\0\0\n").encode(),
    "windows.txt": LINES.replace("\n", "\r\n").encode("cp1252"),
    "powershell.txt": LINES.encode("utf-16"),
    "rows.jsonl.gz": gzip.compress(json_lines(*({"id": 1, "Task": task} for task in TWO))),
    "unnamed": json_lines(*({"query": task} for task in TWO)),
    "list.json": json.dumps(TWO, indent=2).encode("utf-8-sig"),
    "body.json": json.dumps({"tasks": TWO}).encode(),
    "excel.csv": f"Export\r\n\r\nid;Task\r\n1;{TWO[0]}\r\n;\r\n2;{TWO[1]}\r\n".encode("utf-8-sig"),
    "quoted.csv": f'task,id\n"{TWO[0]}",1\n{TWO[1]},2\n'.encode(),
    "all-quoted.csv": f'"id","task"\n"1","{TWO[0]}"\n"2","{TWO[1]}"\n'.encode(),
    "titled.csv": f'Tasks\nid,task,owner\n1,"{TWO[0]}",a\n2,{TWO[1]},b\n'.encode(),
    "padded-title.csv": f"Tasks;;\n;;\nid;task;x\n1;{TWO[0]};\n2;{TWO[1]};\n".encode(),
    "noted.csv": f"Query\tall\nid\ttask\tx\n1\t{TWO[0]}\ta\n2\t{TWO[1]}\tb\n".encode(),
    "titled-column.csv": f"Tasks\n\ntask\n{LINES}\n".encode(),
    "chat.txt": f"```text\n{LINES}\n```\n".replace(" ", "\xa0").encode(),
    "column.csv": f"task\n{LINES}\n".encode(),
}


@pytest.mark.parametrize("name", TASK_FILES)
def test_a_task_list_reads_the_same_however_it_was_saved(name):
    Path(name).write_bytes(TASK_FILES[name])
    assert read_tasks([name]) == TWO


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("a.txt", b" \n", "no tasks"),
        ("a.jsonl", b'{"task": "One"}\n{"task": Two}\n', "a.jsonl:2 is not JSON"),
        ("a.jsonl", b'{"task": "One"}\n{"todo": "Two"}\n', "a.jsonl:2 has a value"),
        ("a.csv", b"id,todo\n1,One\n", "no column named"),
        ("a.xlsx", b"PK\x03\x04\x14\0\0\0rest", "not text"),
    ],
)
def test_a_bad_task_list_is_refused_with_its_cause(name, content, cause):
    Path(name).write_bytes(content)
    with pytest.raises(InvalidInput, match=cause):
        read_tasks([name])


def test_tasks_are_added_reported_on_and_deleted(server, admin, run, monkeypatch):
    monkeypatch.setattr(utility, "_BATCH_TASKS", 5)
    serve_skills(admin)
    assert "Scoring needs 10 tasks" in run("doctor").err
    added = run("tasks", "add", "-", "--json", stdin="\n".join(TASKS + TASKS[:1]).encode()).json
    assert (added["added"], added["task_count"]) == (12, 12)
    assert "under way" in run("doctor").err

    refresh(server)
    report = run("doctor").out
    assert "1 useful, 1 too specific, 1 off topic" in report
    assert all(task in report for task in FLIGHTS)
    assert "off-topic" in run("show", "genes").out

    first = run("tasks", "list", "--contains", "logo", "--json").json[0]
    assert run("tasks", "delete", first["id"]).out == "Deleted 1 task.\n"
    run("tasks", "delete", exits=2)
    run("tasks", "delete", "--all", stdin=b"n\n", exits=1)
    assert run("tasks", "delete", "--contains", "FLIGHT", "--yes", "--json").json == {"deleted": 3}
    assert len(admin.items("/v1/tasks")) == 8


def test_doctor_reads_skills_on_disk_and_stores_nothing(server, run):
    write_tree(
        ".",
        {
            "skills/refunds/SKILL.md": f"---\ndescription: {SKILLS['refunds']}\n---\nGo.\n",
            "skills/b/skill.md": skill_md("logo", description=SKILLS["logo"]).encode("utf-16"),
            "skills/empty/SKILL.md": "",
            "more.jsonl": json_lines(
                {"name": "genes", "description": SKILLS["genes"], "body": "."}
            ),
            "tasks.txt": "\n".join(TASKS),
        },
    )
    ran = run("doctor", "skills", "more.jsonl", "--tasks", "tasks.txt", "--json")
    assert {skill["name"]: skill["verdict"] for skill in ran.json["scores"]} == VERDICTS
    assert "skills/empty is left out" in ran.err
    assert server.tables_holding("refund") == []
