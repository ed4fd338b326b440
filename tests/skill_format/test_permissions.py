import pytest

from app.skill_format import from_archive
from tests.skill_format.helpers import LIMITS, skill, zipped

FILES = {
    "scripts/check.py": "import helper",
    "scripts/helper.py": "x = 1",
    "scripts/other.py": "",
    "guide.md": "",
}


def permissions(extra="", body="", **changed):
    files = {**FILES, **{path: "changed" for path in FILES if any(key in path for key in changed)}}
    return from_archive(
        zipped(("SKILL.md", skill(extra) + body), *files.items()), LIMITS
    ).permissions


def hooks(*commands, matcher="Bash"):
    items = "".join(f"        - type: command\n          command: {c}\n" for c in commands)
    return f"hooks:\n  PreToolUse:\n    - matcher: {matcher}\n      hooks:\n{items}"


def test_prose_runs_nothing():
    assert permissions(body="Errors such as `#REF!` and `#DIV/0!` are bad!`x`") == frozenset()


def test_tools_count_one_each_however_they_are_written():
    two = permissions("allowed-tools: Read Bash(git add:*)\n")
    assert len(two) == 2
    assert permissions("allowed-tools: Bash(git add:*), Read\n") == two
    assert permissions("allowed-tools:\n  - Bash(git add:*)\n  - Read\n") == two
    assert permissions("allowed-tools: Read\n") < two
    assert not permissions("allowed-tools: Read Bash(git:*)\n") <= two


def test_a_hook_counts_with_its_matcher():
    assert permissions(hooks("ls")) < permissions(hooks("pwd", "ls"))
    assert not permissions(hooks("ls", matcher="Edit")) <= permissions(hooks("ls"))


def test_inline_commands():
    assert len(permissions(body="Status: !`git status`\n\n```!\ndate\n```\n")) == 2
    assert permissions(body="!`ls`") != permissions(body="!`ls -R`")


@pytest.mark.parametrize(
    "runner",
    [
        {"extra": hooks("python ${CLAUDE_SKILL_DIR}/scripts/check.py")},
        {"body": "!`cd scripts && python -m check`"},
    ],
)
def test_a_command_changes_with_the_files_that_it_runs(runner):
    assert permissions(**runner, check=True) != permissions(**runner)
    assert permissions(**runner, helper=True) != permissions(**runner)
    assert permissions(**runner, other=True, guide=True) == permissions(**runner)


def test_a_command_that_names_no_one_file_depends_on_the_folder():
    body = "!`for f in scripts/*; do python $f; done`"
    assert permissions(body=body, other=True) != permissions(body=body)
    assert permissions(body="!`git status`", other=True) == permissions(body="!`git status`")
