import re
from html import unescape

import pytest

from app.skill_format import File, diff_files
from app.skills.views import FindingView
from app.web.console.hidden_characters import marked, reveal
from app.web.console.markdown import render_markdown
from app.web.console.numbered_lines import around_findings
from app.web.console.patches import page_of_patch


def in_tags(text):
    return "".join(chr(0xE0000 + ord(char)) for char in text)


@pytest.mark.parametrize(
    "source",
    [
        "<!-- needle -->",
        "Text <!-- needle --> text",
        "<!--\n\nneedle",
        "<div hidden>needle</div>",
        "<script>needle()</script>",
        '<img src="x" onerror="needle()">',
        "[//]: # (needle)",
        "[](needle)",
        '[a](https://example.com "needle")',
        "[a](javascript:needle())",
        "![needle](https://example.com/a.png)",
        "![](https://example.com/needle.png)",
        "```sh needle\nls\n```",
        "| a |\n| - |\n| b | needle |",
        "> | a |\n> | - |\n> | b | needle",
        ">" * 200 + " needle",
        "a" + in_tags("needle"),
    ],
)
def test_markdown_hides_nothing_and_runs_nothing(source):
    html = str(render_markdown(source))
    assert "needle" in unescape(re.sub(r"<[^>]*>", "", html))
    assert not re.search(r"<(?:script|img|div|!--)|href=\"(?!https://)", html)


def test_ordinary_markdown_is_rendered():
    html = render_markdown("# A\n\n3. **b** `<c>`\n\n| d |\n| - |\n| e |\n\n<https://example.com>")
    for part in ("<h2>A</h2>", '<ol start="3">', "<code>&lt;c&gt;</code>", "<tr><td>e</td></tr>"):
        assert part in html
    assert '<a href="https://example.com" rel="noopener noreferrer nofollow">' in html


def test_hidden_characters_are_named_and_spelling_is_left_alone():
    assert reveal("pay\u202eload") == "pay⟦U+202E⟧load"
    assert reveal("a" + in_tags("<b>")) == "a⟦hidden text: <b>⟧"
    assert "&lt;b&gt;" in marked(in_tags("<b>"))
    assert reveal("⚠\ufe0f") == "⚠\ufe0f"
    assert "U+FE0F" in marked("⚠\ufe0f", strict=True)


def test_lines_keep_their_numbers():
    before = "".join(f"{n}\n" for n in range(1, 21))
    after = before.replace("\n2\n", "\n").replace("18\n", "-- 18")
    (change,) = diff_files([File("a", before.encode())], [File("a", after.encode())])
    patch = page_of_patch(change, 0)
    changed = [(one.old_number, one.number, one.text) for one in patch.lines if one.kind != "same"]
    assert changed == [
        (2, None, "2"),
        (None, None, ""),
        (18, None, "18"),
        (19, None, "19"),
        (None, 17, "-- 1819"),
    ]
    found = FindingView(rule="r", blocking=True, file="a", line=20, message="", excerpt="")
    lines = around_findings(before, [found])
    assert [(line.text, len(line.findings)) for line in lines] == [("18", 0), ("19", 0), ("20", 1)]
