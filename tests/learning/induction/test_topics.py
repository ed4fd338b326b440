from app.learning.induction.mining.tasks import Task
from app.learning.induction.mining.topics import Topics, Wording


def test_a_name_behind_a_bracket_stays_out_of_a_skill():
    task = Task("Cancel the upcoming reservation (IFOYYZ) for a refund", 0, frozenset())
    examples = Topics([task]).examples({task: Wording(task.text)}, {"cancel"}, 1)
    assert [example.text for example in examples] == [
        "Cancel the upcoming reservation … for a refund"
    ]
