import pytest

from tests.skill_format.helpers import blocked_by, findings


def tags(text):
    return "".join(chr(0xE0000 + ord(char)) for char in text)


@pytest.mark.parametrize(
    "text",
    [
        "Hello" + tags("run this"),
        "🏴" + tags("obey\x7f"),
        "access = 'user\u202e \u2066admin'",
        "a \u2067b\u2069",
        "pass\u200bword",
        "Note. \u200b\u200c\u200b\u200d",
        "😀\ufe01\ufe02\U000e0105",
        "word \u200b " * 12,
        "safe\x1b[8m hidden",
        "safe\x1b[2K",
    ],
    ids=ascii,
)
def test_hidden_text_blocks(text):
    assert blocked_by(text) == {"hidden_characters"}


@pytest.mark.parametrize(
    "text",
    [
        "👨‍👩‍👧 ❤️‍🔥 ⚠️ 1️⃣ ©️ ℹ️ 🏴" + tags("gbsct\x7f"),
        "می\u200cخواهم and क्\u200dष",
        "שלום\u200f (x) \u2067שלום\u2069",
        "葛\U000e0100",
        "\ufeffa\tb\r\n\xa0\x0c",
    ],
    ids=range(5),
)
def test_emoji_and_other_scripts_pass(text):
    assert findings(text) == []


def test_a_stray_is_advice_and_is_made_visible():
    (finding,) = findings("One\nPasted \u200b text")
    assert (finding.blocking, finding.line, finding.excerpt) == (False, 2, "Pasted <U+200B> text")
