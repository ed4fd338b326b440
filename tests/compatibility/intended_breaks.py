"""The record of breaks that are made on purpose, and the terms on which a check accepts one."""

import itertools
import re
import tomllib
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field, StringConstraints

RECORD = Path(__file__).with_name("intended_breaks.toml")
Sentence = Annotated[str, StringConstraints(strip_whitespace=True, min_length=20)]


class Break(BaseModel, extra="forbid"):
    # No check sees a change of `behaviour`, so its `reports` name the tests that show it.
    check: Literal["api", "programs", "stored_replies", "behaviour"]
    reports: list[str] = Field(min_length=1)
    gain: Sentence
    upgrade_step: Sentence


class _Record(BaseModel, extra="forbid"):
    breaks: list[Break] = Field([], alias="break")


def read_breaks(record=RECORD):
    return _Record(**tomllib.loads(record.read_text(encoding="utf-8"))).breaks


def intended(check, record=RECORD):
    return [line for each in read_breaks(record) if each.check == check for line in each.reports]


def assert_intended(check, found, expected):
    """An entry that no longer matches could excuse a later accident, so it fails too."""
    lines = [f"Not intended: {line}" for line in found if line not in expected]
    lines += [f"Stale, so delete it: {line}" for line in expected if line not in found]
    advice = f'Undo the change, or record it in {RECORD.name} with check = "{check}".'
    assert not lines, "\n".join([advice, *lines])


def missing_steps(breaks, changelog):
    """The upgrade steps that the changelog's top section does not list, however it wraps lines."""
    newest = re.split(r"^## ", changelog, flags=re.MULTILINE)[1]
    listed = " ".join(newest.partition("### Upgrade steps")[2].partition("\n### ")[0].split())
    steps = (" ".join(each.upgrade_step.split()) for each in breaks)
    return [step for step in steps if step not in listed]


def clear(record=RECORD):
    lines = record.read_text(encoding="utf-8").splitlines(keepends=True)
    instructions = itertools.takewhile(lambda line: line.startswith("#"), lines)
    record.write_text("".join(instructions), encoding="utf-8")
