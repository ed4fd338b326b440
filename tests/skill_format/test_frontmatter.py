import json

import pytest

from app.skill_format import from_markdown
from tests.skill_format.helpers import (
    BODY,
    LIMITS,
    codes,
    frontmatter,
    read,
    refusal,
    served,
    skill,
)


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("Use when: it rains", "Use when: it rains"),
        ("Use when: it rains\n  or snows #1", "Use when: it rains or snows #1"),
        ("One line\nand one that is not indented", "One line and one that is not indented"),
        ("\n  Use when: it rains", "Use when: it rains"),
        ("[Beta] Prints\n  menus", "[Beta] Prints menus"),
        ("[TODO: say, what]", "[TODO: say, what]"),
        ("{{summary}}", "{{summary}}"),
        ("*Fast* menus", "*Fast* menus"),
        ("!important menus", "!important menus"),
        ("&more menus", "&more menus"),
        ("`menu` prints", "`menu` prints"),
        ("'It's a menu'", "It's a menu"),
        ('"Say "menu" twice"', 'Say "menu" twice'),
        ('"this" or "that"', '"this" or "that"'),
        ('"Reads C:\\Users"', "Reads C:\\Users"),
        ('"A \\ud83d\\ude00 face"', "A 😀 face"),
        ('"Two\nlines"', "Two lines"),
        (">-\n  Folded\n  text", "Folded text"),
        ("|\n  Above\n  ---\n  Below", "Above\n---\nBelow"),
        ("a --- b ----- c", "a --- b ----- c"),
        ("a\u2028b\x85c", "a\u2028b\x85c"),
        ("1.10", "1.10"),
        ("no", "no"),
        ("null", "null"),
        ("2024-01-02", "2024-01-02"),
        ("2024-13-45", "2024-13-45"),
    ],
)
def test_a_description_is_the_text_that_was_meant(typed, meant):
    package = read(skill("license: MIT\n", description=typed))
    assert package.description == meant
    assert frontmatter(package) == {"name": "menus", "description": meant, "license": "MIT"}


@pytest.mark.parametrize(
    ("extra", "expected"),
    [
        ("tags: [a, 'b: c', 3]\n", {"tags": ["a", "b: c", 3]}),
        ("x: {on-call: true, n: [{a: b}]}\n", {"x": {"on-call": True, "n": [{"a": "b"}]}}),
        ("argument-hint: [file]\n", {"argument-hint": "[file]"}),
        ("argument-hint: [file] [mode]\n", {"argument-hint": "[file] [mode]"}),
        (
            "x:\n  a: [@Cron, b]\n  c:\n  - d: e: f\n",
            {"x": {"a": "[@Cron, b]", "c": [{"d": "e: f"}]}},
        ),
        ("x:\n\ta: b\n\tc: d\n", {"x": {"a": "b", "c": "d"}}),
        ("x:\n  a: b\ny:\n    c: d\n", {"x": {"a": "b"}, "y": {"c": "d"}}),
        ("x: &unused\n  a: !!str b\n", {"x": {"a": "b"}}),
        ("x: !!python/name:os.system\n", {"x": "!!python/name:os.system"}),
        ("x:\n|\n  text\n", {"x": "text\n"}),
        ("x: 1\nx: 2\nname: menus\n", {"x": 2}),
        ("allowed-tools: [Read, 'Bash(git add:*)']\n", {"allowed-tools": "Read Bash(git add:*)"}),
        ("allowed-tools:\n  - Read\n  - Web search\n", {"allowed-tools": "Read, Web search"}),
        ("allowed-tools: []\n", {"allowed-tools": ""}),
        ("compatibility:\n  - Linux\n  - macOS\n", {"compatibility": "Linux, macOS"}),
        ("license: 2.0\n", {"license": "2.0"}),
        ("metadata:\n  v: 1.10\n  d: 2024-01-02\n", {"metadata": {"v": "1.10", "d": "2024-01-02"}}),
        ("metadata: loose text\n", {"metadata": {"value": "loose text"}}),
    ],
)
def test_other_keys_keep_their_meaning(extra, expected):
    package = read(skill(extra))
    assert frontmatter(package) == {"name": "menus", "description": "Prints menus.", **expected}
    assert package.warnings
    assert package.body == BODY


def test_nested_metadata_becomes_json_with_nothing_lost():
    package = read(skill('metadata: {"bot": {"bins": ["jq"], "always": true, "v": 1.10}}\n'))
    nested = json.loads(frontmatter(package)["metadata"]["bot"])
    assert nested == {"bins": ["jq"], "always": True, "v": "1.10"}


def test_a_repair_touches_only_the_key_at_fault():
    text = skill("# é, a note\nversion:   1.10\ntags: [a]  # why\nauthor: 'Ana'\n")
    assert served(read(text)).decode() == text.replace("tags: [a]  # why", "tags:\n  - a\n# why")


def test_a_warning_names_the_line():
    (warning,) = read(skill("license: MIT\ntags: [a]\n")).warnings
    assert warning.message.startswith("SKILL.md, line 5: 'tags'")


def test_dashes_in_a_comment_do_not_end_the_frontmatter():
    assert frontmatter(read(skill("# --- more ---\nlicense: MIT\n")))["license"] == "MIT"


def test_stray_lines_move_to_the_body():
    package = read(skill("x:\n  a: b\n- stray\n"))
    assert (frontmatter(package)["x"], package.body) == ({"a": "b"}, f"- stray\n\n{BODY}")


def test_a_long_description_is_cut_in_utf16_units_and_kept_whole():
    whole = "a" + "😀" * 600
    package = read(skill(description=whole))
    assert (package.description, package.full_description) == ("a" + "😀" * 511, whole)
    assert codes(package) == ["description_cut"]
    assert read(skill(description="a" * 1024)).warnings == ()


def test_a_long_compatibility_is_cut_and_kept_in_metadata():
    fields = frontmatter(read(skill(f"compatibility: {'x' * 501}\n")))
    assert fields["compatibility"] == "x" * 500
    assert fields["metadata"] == {"skillyard-compatibility": "x" * 501}


@pytest.mark.parametrize(
    ("extra", "code", "line"),
    [
        ("name: another\n", "duplicate_key", 4),
        ("a: &a [x, x]\nb: [*a, *a]\n", "yaml_alias", 5),
        ("bad: a: b\na: &a x\nb: *a\n", "yaml_alias", 6),
        (f"a: {'[' * 50_000}\n", "nesting_too_deep", 4),
        ("hooks:\n    Stop:\n  - command: x\n   y\n", "invalid_frontmatter", 4),
    ],
    ids=range(5),
)
def test_doubtful_meaning_is_refused_with_its_line(extra, code, line):
    error = refusal(from_markdown, skill(extra).encode(), LIMITS)
    assert (error.status, error.code) == (422, code)
    assert error.detail.startswith(f"SKILL.md, line {line}:")
