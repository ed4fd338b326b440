import json
from pathlib import Path

COMMITTED = Path(__file__).parents[3] / "openapi" / "openapi.json"


def test_the_committed_spec_is_current(admin):
    assert admin.read("/openapi.json") == json.loads(COMMITTED.read_text()), (
        "Run: .venv/bin/skillyard-server openapi > openapi/openapi.json"
    )
