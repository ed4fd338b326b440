"""Why a version exists, when it is not an author's own publish."""

from typing import Literal

from pydantic import Field

from app.infra.db.tables import Version
from app.wire import Reply

Method = Literal["fold", "model", "agent", "description", "merge", "promotion", "induction"]


class Proof(Reply):
    """Summary figures of the trial against no skill. They name no agent, task or episode."""

    lift: float | None
    interval: tuple[float, float]
    shown: int
    withheld: int


class Lineage(Reply):
    namespace: str
    name: str
    version: int
    digest: str
    proof: Proof | None = None


class Origin(Reply):
    method: Method
    reasons: list[str]
    base_version: int | None = Field(None, description="The version that it revises.")
    source: Lineage | None = Field(None, description="Where promoted or merged content is from.")
    weight: int = Field(0, description="How many reports were behind it.")

    @property
    def is_proposal(self) -> bool:
        """A proposed change waits for a reviewer even under `auto`."""
        return self.method != "induction"


def origin_of(version: Version) -> Origin | None:
    return Origin.model_validate(version.origin) if version.origin else None
