import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.skill_format import File, FileChange, diff_files


def patch(before, after):
    changes = diff_files([File("a", before.encode())], [File("a", after.encode())])
    return changes[0].patch if changes else ""


def test_every_kind_of_change():
    before = [File("gone", b"x\n"), File("logo", bytes(9)), File("run", b"x"), File("same", b"")]
    after = [
        File("logo", bytes(8)),
        File("new", b"y\n"),
        File("run", b"x", True),
        File("same", b""),
    ]
    assert diff_files(before, after) == [
        FileChange(
            "gone", "removed", False, False, None, "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"
        ),
        FileChange("logo", "modified", True, False, False, None),
        FileChange(
            "new", "added", False, None, False, "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+y\n"
        ),
        FileChange("run", "modified", False, False, True, ""),
    ]


def test_a_patch_has_context_and_marks_a_missing_newline():
    assert patch("1\n2\n3\n4\n5\n", "1\n2\n3\n4\nfive") == (
        "--- a/a\n+++ b/a\n@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-5\n+five\n\\ No newline at end of file\n"
    )


PNG = b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(range(256))


@pytest.mark.parametrize(
    ("path", "start"),
    [
        ("run", b"# \x01\n"),
        ("run", b"# " + b"\x01" * 500 + b"\n"),
        ("run", b"#\n" + bytes(500) + b"\n"),
        ("run", b"#" + b"\x01" * 500 + "é".encode() * 2000 + b"\n"),
        ("run", b"#!/bin/sh\n# " + b"\0\x01\xff" * 500 + b"\n"),
        ("run.sh", b"# " + b"\0\x01\xff" * 500 + b"\n"),
    ],
    ids=["one", "many", "nul", "cut character", "shebang", "suffix"],
)
def test_control_characters_do_not_hide_a_script(path, start):
    (change,) = diff_files([], [File(path, start + b"echo needle\n")])
    assert not change.binary
    assert change.patch.endswith("+echo needle\n")


def test_text_that_replaces_a_binary_file_is_shown():
    picture, script = [File("a", PNG)], [File("a", b"echo needle\n")]
    (change,) = diff_files(picture, script)
    assert (change.change, change.binary) == ("modified", False)
    assert change.patch.endswith("@@ -0,0 +1 @@\n+echo needle\n")
    for before, after in ((script, picture), ([], picture), (picture, [])):
        (change,) = diff_files(before, after)
        assert (change.binary, change.patch) == (True, None)


def test_a_huge_file_is_listed_without_a_patch():
    assert patch("a\n" * 200_000, "b\n" * 200_000) is None


texts = st.lists(st.sampled_from("abcdefghijkl"), max_size=30).map(lambda x: [f"{c}\n" for c in x])


@settings(derandomize=True, database=None, deadline=None)
@given(texts, texts)
def test_applying_the_patch_gives_the_new_file(before, after):
    result, done = [], 0
    for line in patch("".join(before), "".join(after)).splitlines(keepends=True)[2:]:
        if hunk := re.match(r"@@ -(\d+)", line):
            start = max(int(hunk[1]) - 1, 0)
            result, done = result + before[done:start], start
            continue
        if line[0] != "+":
            assert before[done] == line[1:]
            done += 1
        if line[0] != "-":
            result.append(line[1:])
    assert result + before[done:] == after
