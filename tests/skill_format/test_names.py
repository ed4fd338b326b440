import pytest

from app.skill_format import disambiguated, is_valid_name
from tests.skill_format.helpers import (
    BODY,
    LIMITS,
    checked,
    codes,
    frontmatter,
    read,
    served,
    skill,
)


@pytest.mark.parametrize(
    ("name", "valid"),
    [("a", True), ("a-1", True), ("a" * 64, True)]
    + [(name, False) for name in ("", "a" * 65, "A", "a--b", "-a", "a-", "a_b", "é", "a\n", "٣")],
)
def test_valid_names(name, valid):
    assert is_valid_name(name) is valid


@pytest.mark.parametrize(
    ("typed", "slug"),
    [
        ("PDF Tools", "pdf-tools"),
        ("pdf_tools", "pdf-tools"),
        ("🧠 Ana's Café", "anas-cafe"),
        ("Привет мир", "privet-mir"),
        ("前端", "qianduan"),
    ],
)
def test_a_name_becomes_a_slug_and_stays_as_the_title(typed, slug):
    package = read(skill(name=typed))
    assert (package.name, package.source_name, package.title) == (slug, typed, typed)
    assert codes(package) == ["name_slugged"]
    assert read(served(package)).title == typed


@pytest.mark.parametrize("pair", [("long " * 20 + "one", "long " * 20 + "two"), ("🧠", "🦞")])
def test_names_that_slug_to_too_much_or_to_nothing_stay_apart(pair):
    assert len({read(skill(name=name)).name for name in pair}) == 2


@pytest.mark.parametrize("name", ["2048", "1e3", "0x1f", "true", "null", "2024-01-02"])
def test_a_name_that_yaml_would_not_read_as_text_is_quoted(name):
    assert f'name: "{name}"\n'.encode() in served(read(skill(name=name)))
    assert frontmatter(read(skill(), name=name))["name"] == name


def test_an_override_changes_only_the_name():
    package = read(skill(), name="other")
    assert served(package).decode() == skill(name="other")
    assert (package.source_name, codes(package)) == ("other", ["name_overridden"])


def test_with_no_frontmatter_the_heading_and_first_paragraph_are_used():
    package = read(BODY)
    assert (package.name, package.title) == ("cafe-menus", "Café menus")
    assert (package.description, package.body) == ("Print the menu — then “check” it.", BODY)
    assert read(BODY, folder="from-folder").name == "from-folder"


def test_a_derived_description_skips_badges_and_code():
    text = "Menus\n=====\n![badge](x)\n\n```sh\n# no\n```\n> **Prints** [menus](x)\n> fast.\n\nMore"
    assert (read(text).name, read(text).description) == ("menus", "Prints menus fast.")


def test_disambiguation_gives_each_source_name_a_slug_of_its_own():
    first, second = (read(skill(name=name, description="x" * 1100)) for name in ("C++", "C#"))
    assert first.name == second.name == "c"
    renamed = checked(disambiguated(second, LIMITS))
    assert renamed.name.startswith("c-")
    assert renamed.name != disambiguated(first, LIMITS).name
    assert (renamed.source_name, renamed.title) == ("C#", "C#")
    assert (renamed.original, renamed.full_description) == (second.original, "x" * 1100)
    assert codes(renamed) == [*codes(second), "name_disambiguated"]
