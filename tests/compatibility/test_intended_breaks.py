"""A break passes only with a gain for users and an upgrade step."""

import pytest
from pydantic import ValidationError

from tests.compatibility.intended_breaks import (
    assert_intended,
    clear,
    intended,
    missing_steps,
    read_breaks,
)
from tests.compatibility.releases import ROOT

ENTRY = """# How to fill this in.

[[break]]
check = "programs"
reports = ["--force is gone"]
gain = "A pull never overwrites an edit."
upgrade_step = "Delete the folder before you pull."
"""
STEP = "- Delete the folder\n  before you pull.\n"


@pytest.fixture
def record(tmp_path):
    (path := tmp_path / "breaks.toml").write_text(ENTRY)
    return path


def test_every_intended_break_has_its_upgrade_step_in_the_changelog():
    assert missing_steps(read_breaks(), (ROOT / "CHANGELOG.md").read_text(encoding="utf-8")) == []


@pytest.mark.parametrize(
    ("changelog", "missing"),
    [
        (f"## Unreleased\n### Upgrade steps\n{STEP}### Fixed\n", 0),
        (f"## Unreleased\n### Upgrade steps\n### Fixed\n{STEP}", 1),
        (f"## Unreleased\n## 0.2.0\n### Upgrade steps\n{STEP}", 1),
    ],
)
def test_a_step_counts_only_among_the_newest_upgrade_steps(record, changelog, missing):
    assert len(missing_steps(read_breaks(record), changelog)) == missing


def test_an_entry_excuses_what_it_reports_and_nothing_else(record):
    expected = intended("programs", record)
    assert_intended("programs", ["--force is gone"], expected)
    assert intended("api", record) == []
    with pytest.raises(AssertionError, match="Not intended: --into is gone"):
        assert_intended("programs", ["--force is gone", "--into is gone"], expected)


def test_a_stale_entry_fails(record):
    with pytest.raises(AssertionError, match="Stale, so delete it: --force is gone"):
        assert_intended("programs", [], intended("programs", record))


@pytest.mark.parametrize(
    ("text", "typo"),
    [("A pull never overwrites an edit.", " "), ("programs", "program"), ("[break]", "[breaks]")],
)
def test_a_faulty_entry_is_refused(record, text, typo):
    record.write_text(ENTRY.replace(text, typo))
    with pytest.raises(ValidationError):
        read_breaks(record)


def test_clearing_leaves_the_instructions(record):
    clear(record)
    assert record.read_text() == "# How to fill this in.\n"
