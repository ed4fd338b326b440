import json
from dataclasses import dataclass
from datetime import UTC, datetime
from decimal import Decimal
from typing import Any

import numpy as np
from pydantic import BaseModel

from skillyard._objects import plain_record


@dataclass
class Part:
    content: Any
    part_kind: str = "text"


class Message(BaseModel):
    artifact: Any


@dataclass
class Item:
    agent: object

    def to_input_item(self):
        return {"type": "reasoning"}


def test_frameworks_objects_and_whatever_tools_return_become_json():
    values = [datetime(2026, 1, 1, tzinfo=UTC), Decimal("1.5"), b"\xff", np.arange(2), range]
    run = [Part(Message(artifact=values)), Item(agent=object())]
    plain = ["2026-01-01T00:00:00Z", "1.5", "[1 bytes]", [0, 1], "<class 'range'>"]
    assert json.loads(json.dumps(run, default=plain_record)) == [
        {"content": {"artifact": plain}, "part_kind": "text"},
        {"type": "reasoning"},
    ]
