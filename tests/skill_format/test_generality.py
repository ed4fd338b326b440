from pathlib import Path

import pytest

from app.settings import Settings
from app.skill_format import Limits, from_fields, from_markdown
from app.skill_format.generality import generality_notices
from tests.support.server import codes

LIMITS = Limits.from_settings(Settings())
ERRAND = "Log in, search for a product, then add it to the cart and finally pay by card."
ONE_RUN = 'Type "dry cat food", open order #W2378156 and mail jo@shop.example on 2024-05-20.'


def advice(description, body="Do it.", **fields):
    package = from_fields(LIMITS, name="a", description=description, body=body, **fields)
    return {notice.code: notice.message for notice in generality_notices(package)}


def test_a_whole_task_gets_its_split():
    assert "'search for a product', 'add it to the cart'" in advice(ERRAND)["whole_task"]
    declared = advice("Shop.", "Procedure: find it → buy it", granularity="task")
    assert "'find it', 'buy it'" in declared["whole_task"]


def test_instance_values_get_their_variables():
    message = advice("Handle an order.", ONE_RUN)["instance_values"]
    for change in ("'#W2378156' by {order_id}", "by {email}", "by {date}", "'dry cat food' by"):
        assert change in message


@pytest.mark.parametrize(
    ("description", "body"),
    [
        ("Handle an order.", 'Type "{product}", open order {order_id} and click "Save".'),
        ("Handle an order.", f"For example:\n```\n{ONE_RUN}\n```"),
        ("Check against ISO 13485 and IEC 62304.", '<img src="a.png" alt="Logo" width="20">'),
        ("Search code. Use when asked to find calls, find uses, get types, run queries.", "Go."),
    ],
)
def test_ordinary_skills_get_no_advice(description, body):
    assert advice(description, body) == {}


def test_only_examples_that_say_they_are_whole_tasks_get_advice():
    examples = list(Path(__file__).parents[2].glob("examples/skills/*/SKILL.md"))
    assert examples
    for path in examples:
        package = from_markdown(path.read_bytes(), LIMITS)
        assert len(generality_notices(package)) == (package.granularity == "task")


def test_advice_is_in_the_reply_and_holds_nothing_back(server, agent):
    server.configure(review="auto")
    published = agent.publish("errand", ERRAND, ONE_RUN)
    assert codes(published["warnings"]) == ["whole_task", "instance_values"]
    assert published["status"] == "approved"
