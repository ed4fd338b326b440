from app.learning.induction.mining.tasks import Task
from app.learning.induction.mining.topics import Topics, Wording


def test_a_name_behind_a_bracket_stays_out_of_a_skill():
    task = Task("Cancel the upcoming reservation (IFOYYZ) for a refund", 0, frozenset())
    examples = Topics([task]).examples({task: Wording(task.text)}, {"cancel"}, 1)
    assert [example.text for example in examples] == [
        "Cancel the upcoming reservation … for a refund"
    ]


def test_a_task_that_opens_by_setting_the_scene_is_quoted_by_its_goal():
    task = Task("You are hungry! Find the recipe. Then cook a fine meal.", 0, frozenset())

    def quoted(*about):
        examples = Topics([task]).examples({task: Wording(task.text)}, set(about), 1)
        return [example.text for example in examples]

    assert quoted("eat", "meal") == ["Then cook a fine meal"]
    assert quoted("open", "door") == []
