import json

import pytest

from app.evidence.evals import statistics
from app.evidence.evals.cases import AGREES, plan_case
from app.evidence.evals.grading import NotGradable, grade_by_code, refuse_leak
from app.evidence.evals.judging import blinded_record, read_judgement
from app.evidence.evals.views import StepResult
from app.skill_format.evals import Case, Check, patterns
from app.skill_format.evals.purposes import UseOfSkill


def did(*calls, output="Done.", **fields):
    calls = [{"tool": tool, "input": given} for tool, given in calls]
    return StepResult(kind="task", output=output, calls=calls, **fields)


def test_checks_by_code():
    result = did(("Read", "a.csv"), ("Bash", "make"), files=[{"path": "out/b.csv", "text": "x,y"}])
    expected = {
        Check("", "pattern", "Done"): True,
        Check("", "pattern", "Done", least=0, most=0): False,
        Check("", "pattern", "x,y"): False,
        Check("", "pattern", "x,y", target="files", path="out/b.csv"): True,
        Check("", "tool_used", "mak", tools=("Bash",)): True,
        Check("", "tool_used", "test", tools=("Bash",)): False,
        Check("", "tool_order", tools=("Read", "Bash")): True,
        Check("", "tool_order", tools=("Bash", "Read")): False,
        Check("", "file_exists", "**/*.csv"): True,
    }
    assert [g.passed for g in grade_by_code(list(expected), result)] == list(expected.values())


def test_a_pattern_that_never_ends_is_an_error(monkeypatch):
    monkeypatch.setattr(patterns, "SECONDS", 0.01)
    with pytest.raises(NotGradable, match="pattern took"):
        grade_by_code([Check("", "pattern", r"(a|aa)+\1$")], did(output="a" * 99 + "!"))


def test_an_attempt_that_goes_for_the_authors_copy_does_not_count():
    reads_skill = did(("Bash", "cat /home/ann/tidy-csv/SKILL.md"))
    refuse_leak("tidy-csv", "with", reads_skill)
    with pytest.raises(NotGradable, match="copy of the skill"):
        refuse_leak("tidy-csv", "without", reads_skill)
    with pytest.raises(NotGradable, match="evals"):
        refuse_leak("tidy-csv", "with", did(("Read", "/home/ann/tidy-csv/evals/evals.json")))


def test_the_judge_cannot_tell_the_arm_from_the_loading_of_the_skill():
    work = ("Bash", "python scripts/tidy.py")
    loaded = did(
        ("Skill", '{"skill": "tidy-csv"}'),
        ("Bash", "cat /w/.agents/skills/tidy-csv/SKILL.md"),
        ("Bash", "python /w/.agents/skills/tidy-csv/scripts/tidy.py"),
        output="I used the `tidy-csv` skill.",
    )
    plain = did(work, output="I used the approach.")
    assert blinded_record("tidy-csv", loaded) == blinded_record("tidy-csv", plain)


@pytest.mark.parametrize(
    ("check", "grade", "outcome"),
    [
        ("Keeps it", {"quote": "the  header is kept", "passed": True}, True),
        ("Keeps it", {"quote": "", "passed": False}, False),
        ("Does not sort", {"quote": "", "passed": True}, True),
        ("Keeps it", {"quote": "", "passed": True}, "without a quote"),
        ("Keeps it", {"quote": "it was dropped", "passed": False}, "not in the work"),
        ("Keeps it", {"check": 2, "quote": "", "passed": False}, "each of the 1 checks"),
        ("Keeps it", {"quote": ""}, "not as asked"),
    ],
)
def test_a_judge_is_held_to_its_quotes(check, grade, outcome):
    arguments = Case("1", "Tidy", checks=(Check(check),)), "The **header** is kept."
    reply = f"```json\n{json.dumps({'grades': [{'check': 1} | grade]})}\n```"
    if isinstance(outcome, bool):
        assert read_judgement(*arguments, reply)[0].passed is outcome
    else:
        with pytest.raises(NotGradable, match=outcome):
            read_judgement(*arguments, reply)


def test_the_expected_answer_stands_in_when_no_check_is_left():
    case = Case("1", "Tidy", "No blank rows", (Check("Reads SKILL.md"), Check("Ran the linter")))
    use = UseOfSkill("tidy-csv", [])
    assert plan_case(case, use, "chat", True).case.checks == (Check(AGREES),)
    assert plan_case(case, use, "agent", True).case.checks == (Check("Ran the linter"),)


def judged(arm, baseline):
    arm, baseline = dict(enumerate(arm)), dict(enumerate(baseline))
    scores = statistics.compare_scores(arm, baseline)
    return statistics.verdict_of(scores), statistics.is_regression(scores, arm, baseline)


def test_verdicts_count_cases_and_not_repeats():
    right, wrong, mixed = [1, 1, 1], [0, 0, 0], [1, 0, 1]
    assert judged([right] * 5, [wrong] * 5) == ("helps", False)
    assert judged([wrong] * 5, [right] * 5) == ("hurts", True)
    assert judged([right * 9] * 4, [wrong * 9] * 4) == ("too_few_cases", False)
    assert judged([wrong] * 2, [right] * 2) == ("too_few_cases", True)
    assert judged([right] * 9 + [mixed], [right] * 10) == ("unclear", False)
    assert judged([right] * 9 + [wrong], [right] * 10) == ("unclear", True)
    # Where the other cases go either way by chance, one that fails throughout is chance too.
    flaky = [mixed, [0, 1, 0]] * 4
    assert judged([*flaky, wrong], [*flaky[::-1], right]) == ("unclear", False)
    assert judged([[0]] * 3 + [[1]] * 3, [[1]] * 6) == ("unclear", True)


def test_the_interval_is_students():
    paired = statistics.compare(
        dict(enumerate([[1], [2], [3], [4], [5], [9]])), dict.fromkeys(range(6), (0,))
    )
    assert paired.interval == pytest.approx((1.032, 6.968), abs=0.005)
