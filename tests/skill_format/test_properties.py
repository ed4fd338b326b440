"""Any input gives a valid package or one of our errors, and nothing else."""

import gzip
from contextlib import suppress

from hypothesis import given
from hypothesis import strategies as st

from app.errors import SkillyardError
from app.skill_format import File, from_archive, from_fields, from_markdown, redact_text, scan
from app.text import clean_text
from tests.skill_format.helpers import CLEAN, LIMITS, checked, skill, tarred, zipped
from tests.support.strategies import damaged, noise, seeded

RICH = skill('metadata:\n  a: "b"\nx:\n  - c: [d, {e: f}]\ny: |\n  g\n# h\n').encode()
SYNTAX = [*" \t\n\r:#-\"'[]{},&*!|>?\\=\x85\u2028", "---", "\n  ", ": ", "- ", "<<", "\n---\n"]
ENTRIES = [("m/SKILL.md", CLEAN), ("m/é" + "x" * 100, "y")]


@seeded
@given(st.binary() | damaged(RICH, st.sampled_from(SYNTAX).map(str.encode) | noise))
def test_any_skill_md(data):
    try:
        package = from_markdown(data, LIMITS)
    except SkillyardError:
        return
    checked(package)


@seeded
@given(
    damaged(zipped(*ENTRIES), noise)
    | damaged(tarred(*ENTRIES, mode="w")[:3584], noise).map(gzip.compress)
    | st.binary().map(lambda data: b"\x1f\x8b" + data)
)
def test_any_archive(data):
    with suppress(SkillyardError):
        assert "SKILL.md" in [file.path for file in from_archive(data, LIMITS).files]


storable = st.text(
    st.characters(codec="utf-8", exclude_characters="\0") | st.sampled_from("-:#\n \"'")
)


@seeded
@given(st.none() | storable, storable.filter(str.strip), storable)
def test_any_fields_come_back_exactly(name, description, body):
    package = checked(from_fields(LIMITS, name=name, description=description, body=body))
    assert (package.description, package.body) == (description, body)


@seeded
@given(st.binary() | storable.map(str.encode))
def test_any_file_can_be_checked(data):
    assert all(finding.excerpt.isprintable() for finding in scan([File("SKILL.md", data)]))
    text = data.decode(errors="replace")
    assert redact_text(text) == clean_text(text)
