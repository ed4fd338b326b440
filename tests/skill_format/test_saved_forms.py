"""However a SKILL.md was saved, it gives what the clean file gives."""

import pytest

from app.skill_format import from_markdown
from tests.skill_format.helpers import BODY, CLEAN, LIMITS, codes, read, refusal, served, skill

CRLF = CLEAN.replace("\n", "\r\n")


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CRLF,
        skill("version: 1.10\ncreated: 2024-01-02\nuser-invocable: no\nLicense: MIT\n"),
        skill("# a\tcomment\nmetadata:\n    version: '1.10'  # why\ntags:\n- a\n- b\n"),
        skill(description=">\n  Prints\n  menus."),
        CLEAN + "\n---\n\nname: not a key\n",
        "---\nname: menus\ndescription: Prints menus.\n---",
    ],
)
@pytest.mark.parametrize("name", [None, "menus"])
def test_a_valid_file_is_served_byte_for_byte(text, name):
    package = read(text, name=name, folder="another-name")
    assert (served(package), package.original, package.warnings) == (text.encode(), None, ())
    assert (package.name, package.source_name, package.title) == ("menus", "menus", None)


@pytest.mark.parametrize(
    ("data", "code"),
    [
        (CLEAN.encode("utf-8-sig"), "bom_removed"),
        (CRLF.encode("utf-8-sig"), "bom_removed"),
        (CRLF.encode("utf-16"), "encoding_converted"),
        (CLEAN.encode("utf-16-le"), "encoding_converted"),
        (CLEAN.encode("utf-16-be"), "encoding_converted"),
        (CLEAN.encode("utf-32"), "encoding_converted"),
        (CLEAN.encode("cp1252"), "encoding_converted"),
        (CLEAN.replace("\n", "\r").encode(), "line_endings_converted"),
        (CLEAN.replace("\n", "\r\r\n").encode(), "line_endings_converted"),
        (CLEAN.encode() + b"\0\0", "characters_removed"),
        (f"\n \n{CLEAN}".encode(), "blank_lines_removed"),
        (f"\n{CRLF}".encode(), "blank_lines_removed"),
        (CLEAN.replace(": ", ":\t").encode(), "yaml_rewritten"),
        (CLEAN.replace(": ", ":").encode(), "yaml_rewritten"),
        (CLEAN.replace(": ", ":\xa0").encode(), "yaml_rewritten"),
        (
            CLEAN.replace("name", "Name").replace("description", "DESCRIPTION").encode(),
            "key_renamed",
        ),
        (CLEAN.replace("---", "--- ", 1).encode(), "fence_repaired"),
        (CLEAN.replace("---", "-----").encode(), "fence_repaired"),
        (CLEAN.replace(".\n---", ".\n...").encode(), "fence_repaired"),
        (CLEAN.replace(".\n---", ".").encode(), "fence_repaired"),
        (CLEAN.replace("name: menus", "\x1b[1mname: menus\x1b[0m").encode(), "yaml_repaired"),
        (CLEAN.removeprefix("---\n").encode(), "fence_repaired"),
    ],
)
def test_other_forms_read_as_the_clean_file(data, code):
    package = read(data)
    assert (package.name, package.description, package.body) == (
        "menus",
        "Prints café menus.",
        BODY,
    )
    assert code in codes(package)
    assert package.original == data


@pytest.mark.parametrize(
    ("body", "encoding"), [("# Печатает меню\n", "cp1251"), ("# 打印菜单\n", "gb18030")]
)
def test_a_legacy_encoding_is_read_and_named(body, encoding):
    package = read(body.encode(encoding), name="menus")
    assert package.body == body
    assert f"converted from {encoding} to UTF-8" in package.warnings[0].message


@pytest.mark.parametrize(
    "body", ["a +AGMAdQByAGw- b", "~{<:Ky2;S{#,NpJ)l6HK!#~}", '<meta charset="shift_jis"> \\ ~']
)
def test_ascii_is_never_taken_for_another_encoding(body):
    package = read(f"---\nname: a\ndescription: B\n---\n\n{body}")
    assert (package.body, package.warnings) == (body, ())


def test_the_body_of_a_crlf_file_is_the_clean_one():
    assert read(CRLF).body == BODY


def test_a_rule_in_the_body_does_not_close_an_open_frontmatter():
    package = read("---\nname: a\ndescription: B\n\n# Title\n\nSome text\n\n---\n\nMore\n")
    assert (package.description, package.body) == ("B", "# Title\n\nSome text\n\n---\n\nMore\n")


def test_a_comment_above_the_frontmatter_moves_to_the_body():
    package = read(f"<!-- by Ana -->\n{CLEAN}")
    assert (package.name, package.body) == ("menus", f"<!-- by Ana -->\n\n{BODY}")


@pytest.mark.parametrize(
    ("data", "status", "code"),
    [
        (b"", 422, "empty_skill"),
        (b" \n\n", 422, "empty_skill"),
        (b"---\n---\n", 422, "empty_skill"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), 422, "not_text"),
        (b"x" * (LIMITS.skill_md_bytes + 1), 413, "skill_md_too_large"),
        (skill("a: b\n" * 6000).encode(), 413, "frontmatter_too_large"),
    ],
    ids=range(6),
)
def test_refusals(data, status, code):
    error = refusal(from_markdown, data, LIMITS)
    assert (error.status, error.code) == (status, code)
    assert "SKILL.md" in error.detail
