import json

import pytest

from app.skill_format import REDACTED, Redactor, redact_text
from benchmarks.skill_format.redaction.shapes import (
    MIXED,
    ORDINARY,
    PASSWORDS,
    PUNCTUATED,
    SECRETS,
    WORD,
    shows,
)


def test_each_shape_loses_its_secret_and_a_second_pass_changes_nothing():
    redacted = [(redact_text(text), secret) for text, secret in SECRETS]
    assert [text for text, secret in redacted if shows(secret, text)] == []
    assert [text for text, _ in redacted if redact_text(text) != text] == []


def test_ordinary_text_is_kept():
    assert [redact_text(text) for text in ORDINARY] == ORDINARY


@pytest.mark.parametrize(
    "place",
    [
        "Server=db;Password=§;Encrypt=true",
        "postgres://app:§@db.acme.io/shop?by=ana@acme.io",
        "Log in with password §, then open the report.",
        "env:\n  - name: DB_PASSWORD\n    value: §\n  - name: PORT\n    value: 5432",
    ],
)
def test_only_the_secret_goes(place):
    for secret in PASSWORDS:
        assert redact_text(place.replace("§", secret)) == place.replace("§", REDACTED)


def test_fingerprints_find_a_secret_again_in_its_escaped_forms_and_do_not_hold_it():
    first = Redactor("run")
    first.read({"password": PUNCTUATED, "api_key": MIXED, "pass": WORD})
    assert not any(part in each for each in first.fingerprints for part in (b"dor", b"moon"))
    echo = f"{PUNCTUATED} ?p=Tr%23ub%21dor%26%24x {json.dumps(chr(10) + MIXED)} {WORD}Factory"
    expected = f'{REDACTED} ?p={REDACTED} "\\n{REDACTED}" {WORD}Factory'
    assert Redactor("run", first.fingerprints).text(echo) == expected
    assert Redactor("another", first.fingerprints).text(echo) == echo


def test_a_default_password_does_not_take_the_software_name_with_it():
    text = "POSTGRES_PASSWORD={} docker run postgres"
    assert redact_text(text.format("postgres")) == text.format(REDACTED)
