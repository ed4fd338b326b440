import pytest

from tests.skill_format.helpers import codes, frontmatter, read, served, skill

FRONT = "---\nname: menus\ndescription: Prints menus.\n---\n"
BODY = "# Menus\n\n```sh\nprint\n```\n\nThen:\n\n```\ncheck\n```\n"


@pytest.mark.parametrize(
    "text",
    [
        f"```markdown\n{FRONT}{BODY}```\n",
        f"\n````md\n\n{FRONT}{BODY}````",
        f"~~~\n{FRONT}{BODY}~~~\n\n",
        f"```skill\n{FRONT}{BODY}",
        f"```yaml\n{FRONT}```\n{BODY}",
        f"```yaml\n{FRONT.replace('---' + chr(10), '')}```\n{BODY}",
        f"Sure! Here is the skill:\n\n```markdown\n{FRONT}{BODY}```\n\nShall I add more?\n",
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_code_fence_around_the_file_is_removed(text, newline):
    package = read(text.replace("\n", newline))
    assert served(package).decode() == (FRONT + BODY).replace("\n", newline)
    assert codes(package) == ["code_fence_removed"]


@pytest.mark.parametrize(
    "text",
    [f"# Writing skills\n\n```markdown\n{FRONT}Do it.\n```\n", "```sh\nmake\n```\n\nBuild it.\n"],
)
def test_a_block_in_the_body_stays(text):
    package = read(text, folder="mine")
    assert (package.name, package.body) == ("mine", text)


@pytest.mark.parametrize("more", ["", "  version: 1.0\n"])
def test_internal_stays_a_boolean(more):
    package = read(skill(f"metadata:\n  internal: true\n{more}", name="Menus"))
    assert frontmatter(package)["metadata"]["internal"] is True


def test_a_few_chinese_words_in_an_english_file():
    text = (
        skill().partition("# Caf")[0] + "Print the menu, and check it.\n" * 100 + "请先备份数据库\n"
    )
    assert served(read(text.encode("gbk"))).decode() == text
