import re
from unittest import mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from app.skill_format import File, diff_files, unified_diff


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
    changes = diff_files(before, after)
    assert [(c.path, c.change, c.patch, *(r.message for r in c.remarks)) for c in changes] == [
        ("run", "modified", "", "It becomes executable."),
        ("gone", "removed", "--- a/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-x\n"),
        (
            "logo",
            "modified",
            None,
            "It is a binary file, and its content changes: 9 bytes before, 8 bytes now.",
        ),
        ("new", "added", "--- /dev/null\n+++ b/new\n@@ -0,0 +1 @@\n+y\n"),
    ]
    modes = [(change.executable_before, change.executable_after) for change in changes]
    assert modes == [(False, True), (False, None), (False, False), (None, False)]


SCRIPT = "# Café, déjà vu, à côté\ncheck\nclean\ndone\n"


@pytest.mark.parametrize(
    ("save", "code", "words"),
    [
        (lambda text: text.replace("\n", "\r\n").encode(), "line_endings", "CRLF (Windows)"),
        (lambda text: text.replace("\n", "\r").encode(), "line_endings", "CR (old Mac)"),
        (lambda text: text.encode("utf-8-sig"), "encoding", "byte order mark"),
        (lambda text: text.encode("utf-16"), "encoding", "UTF-16"),
    ],
)
def test_a_conversion_is_explained_and_hides_no_change(save, code, words):
    plain, saved = File("a.sh", SCRIPT.encode()), File("a.sh", save(SCRIPT))
    for before, after in ((plain, saved), (saved, plain)):
        (change,) = diff_files([before], [after])
        assert (change.patch, [remark.code for remark in change.remarks]) == ("", [code])
        assert words in change.remarks[0].message
    (change,) = diff_files([plain], [File("a.sh", save(SCRIPT.replace("check\n", "")))])
    assert [line for line in change.patch.splitlines()[2:] if line[0] in "+-"] == ["-check"]


@pytest.mark.parametrize(
    ("before", "after", "changed", "codes"),
    [
        (b"a\nb\nc\n", b"a\nb\r\nc\n", ["-b", "+b\r"], ["mixed_line_endings"]),
        (b"a\nb\nc\n", b"a\r\nb\nc\r\n", ["-b\r", "+b"], ["line_endings", "mixed_line_endings"]),
        (b"a\nb\r\nc\n", b"a\nb\nc\n", [], ["line_endings"]),
        (b"a\nb\n", b"a\nb", ["-b", "+b"], ["final_newline"]),
        (b"\xff\xfea\0\n\0", b"\xfe\xff\0a\0\n", [], ["bytes"]),
    ],
)
def test_no_difference_goes_unexplained(before, after, changed, codes):
    (change,) = diff_files([File("a.sh", before)], [File("a.sh", after)])
    assert [line for line in change.patch.split("\n")[2:-1] if line[0] in "+-"] == changed
    assert [remark.code for remark in change.remarks] == codes


def test_a_long_file_takes_no_other_files_patch():
    after = [File("a.sh", b"\n" * 299_999), File("SKILL.md", b"x\n" * 9), File("z.md", b"x\n")]
    assert [(change.path, bool(change.patch)) for change in diff_files([], after)] == [
        ("a.sh", False),
        ("SKILL.md", True),
        ("z.md", True),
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
@given(texts, texts, st.sampled_from([0, 1000]))
def test_applying_the_patch_gives_the_new_file(before, after, matched_lines):
    with mock.patch.object(unified_diff, "MAX_MATCHED_LINES", matched_lines):
        lines = patch("".join(before), "".join(after)).splitlines(keepends=True)
    result, done = [], 0
    for line in lines[2:]:
        if hunk := re.match(r"@@ -(\d+)(,0)?", line):
            start = int(hunk[1]) - (not hunk[2])
            result, done = result + before[done:start], start
            continue
        if line[0] != "+":
            assert before[done] == line[1:]
            done += 1
        if line[0] != "-":
            result.append(line[1:])
    assert result + before[done:] == after
