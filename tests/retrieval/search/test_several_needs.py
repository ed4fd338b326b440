"""Tasks that need more than one skill."""

import pytest

from tests.support.server import ok

pytestmark = pytest.mark.usefixtures("examples")

STEPS = {
    "resolve the conflicts in my git rebase": "resolve-rebase-conflicts",
    "make the docker build faster": "speed-up-docker-builds",
    "load a CSV export with an unknown encoding": "read-messy-csv",
}
BODY = (
    "Open the document with pdfplumber. For each page call extract_table, drop empty rows, and "
    "repeat the header across pages. Check the totals against the last row before you go on."
)


def names(results):
    return [result["name"] for result in results]


def test_each_subtask_gets_its_own_skills(reader):
    subtasks = [*STEPS, "sing a lullaby"]
    request = {"q": "Get the release out", "subtasks": subtasks, "limit": 2}
    reply = ok(reader.post("/v1/search", json=request))

    assert [part["subtask"] for part in reply["subtasks"]] == subtasks
    assert [names(part["results"])[:1] for part in reply["subtasks"]] == [
        *([name] for name in STEPS.values()),
        [],
    ]
    assert {result["name"]: result["subtasks"] for result in reply["results"]} == {
        name: [position] for position, name in enumerate(STEPS.values())
    }
    assert reader.read("/v1/search", **request) == reply


def test_near_copies_collapse(reviewer):
    for number in range(5):
        reviewer.serve(
            f"pdf-tables-{number}", "Extract tables from a PDF.", f"{BODY} Tip {number}."
        )
    (result,) = reviewer.search("extract the tables from this PDF")
    assert len(result["copies"]) == 4
    assert names(reviewer.search("pdf-tables-3"))[0] == "pdf-tables-3"

    everything = reviewer.search("extract the tables from this PDF", min_confidence=0, limit=17)
    assert len(set(names(everything))) == 17


def test_a_crowd_of_copies_hides_no_other_skill(reviewer):
    for number in range(70):
        reviewer.serve(
            f"pdf-tables-{number}", "Extract tables from a PDF.", f"{BODY} Tip {number}."
        )
    task = "Extract the tables from each page of this PDF document, then speed up the docker build"
    found = names(reviewer.search(task))
    assert "speed-up-docker-builds" in found
    assert sum(name.startswith("pdf-tables") for name in found) == 1


def test_a_long_task_gets_a_skill_for_each_need(reviewer):
    for name, description, body in (
        ("pdf-tables", "Extract tables from PDF reports.", BODY),
        ("camelot", "Pull tables out of quarterly PDF reports.", "Try lattice, then stream mode."),
        ("tabula", "Turn PDF tables into rows and columns.", "It needs Java. Extract each page."),
        ("scans", "Extract tables from scanned PDF pages.", "Run OCR on the report first."),
        ("report-figures", "Get the figures from a PDF report's tables.", "Keep the header rows."),
    ):
        reviewer.serve(name, description, body)
    task = (
        "We get quarterly PDF reports. Extract the tables from every page of each PDF report, "
        "keeping header rows and columns. " + "Our colleagues have waited long enough. " * 30
    ) + "Afterwards, store all timestamps in UTC. Finally, speed up the docker build."
    found = names(reviewer.search(task, limit=3))
    assert {"store-times-in-utc", "speed-up-docker-builds"} < set(found)
