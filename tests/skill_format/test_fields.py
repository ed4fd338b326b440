import hashlib

import pytest

from app.skill_format import File, build_archive, from_archive, from_fields
from tests.skill_format.helpers import LIMITS, checked, codes, frontmatter, refusal, served


def build(**fields):
    return from_fields(
        LIMITS, **{"name": "menus", "description": "Prints.", "body": "Go.", **fields}
    )


@pytest.mark.parametrize(
    "text", ["  a: b #c ", "1.10", "a\r\nb\r", "\n\n---\nname: x\n---\n", "\"'\\\t\x1b[1m\ufeff"]
)
def test_description_and_body_come_back_exactly(text):
    package = checked(build(description=text, body=text))
    assert (package.description, package.body) == (text, text)
    assert (package.warnings, package.original) == ((), None)


def test_what_cannot_be_stored_is_cleaned_with_a_warning():
    package = checked(build(description="a\0b", body="c\ud800d"))
    assert (package.description, package.body) == ("ab", "c\ufffdd")
    assert codes(package) == ["characters_removed"] * 2


def test_a_missing_name_comes_from_the_description():
    description = "Find the cheapest flight between two cities on a given day."
    package = build(name=None, description=description, body="# Steps")
    assert package.name == "find-the-cheapest-flight-between-two-cities-on"
    assert package.source_name == description


def test_kind_and_granularity_survive_export_and_import():
    package = build(kind="workflow", granularity="subtask", metadata={"v": "1.10"})
    again = from_archive(build_archive(package.files), LIMITS)
    assert (again.kind, again.granularity, again.digest) == ("workflow", "subtask", package.digest)
    assert frontmatter(again)["metadata"]["v"] == "1.10"
    assert served(build()) == b"---\nname: menus\ndescription: Prints.\n---\n\nGo."


def test_an_unknown_kind_is_ignored_with_a_warning():
    package = build(metadata={"skillyard-kind": "poem"})
    assert (package.kind, codes(package)) == ("text", ["label_ignored"])


def test_the_digest_is_the_hash_of_the_manifest():
    package = build(files=[File("é.txt", b"1"), File("./bin\\run", b"2", executable=True)])
    lines = [(served(package), "- SKILL.md"), (b"2", "x bin/run"), (b"1", "- é.txt")]
    manifest = "".join(f"{hashlib.sha256(content).hexdigest()} {rest}\n" for content, rest in lines)
    assert package.digest == f"sha256:{hashlib.sha256(manifest.encode()).hexdigest()}"


@pytest.mark.parametrize(
    ("path", "expected"),
    [("tests/test_a.py", True), ("tests/a/b_test.py", True), ("tests/data.py", False)],
)
def test_has_tests(path, expected):
    assert build(files=[File(path, b"")]).has_tests is expected


@pytest.mark.parametrize(
    ("path", "code"),
    [("skill.md", "path_collision"), ("SKILL.md/a", "path_collision")]
    + [(path, "unsafe_path") for path in ("../a", "", "a\0b", "a\ud800")],
    ids=range(6),
)
def test_bad_paths_are_refused(path, code):
    error = refusal(build, files=[File(path, b"")])
    assert error.code == code
    assert error.detail.isprintable()
