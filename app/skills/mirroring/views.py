"""How sources look on the wire."""

from typing import Annotated

from pydantic import BeforeValidator, Field

from app.infra.db.tables import SourceState, Status
from app.text import clean_if_text
from app.wire import Reference, Reply, RequestBody

# A URL or a `user@host` address can hold credentials, so the pattern refuses both forms.
Repository = Annotated[
    str,
    Field(
        max_length=1000,
        pattern=r"^(/[^\t\r\n]*|([A-Za-z]:|[^/@:\t\r\n]+)(/[^\t\r\n]*)?)$",
        description="A host and path such as github.com/acme/skills, or a folder. Never a URL.",
    ),
    BeforeValidator(clean_if_text),
]


class Source(Reply):
    repository: str
    commit: str | None = Field(None, description="Null if the files were not committed.")
    path: str


class SentSource(RequestBody):
    repository: Repository
    commit: str | None = Field(None, pattern=r"^[0-9a-f]{40,64}$")
    path: Annotated[str, Field(max_length=4000), BeforeValidator(clean_if_text)]
    fingerprint: str = Field(
        pattern=r"^[0-9a-f]{1,64}$", description="Any hash of what is sent. It is only kept."
    )
    continues: Reference | None = Field(
        None, description="The skill that this is a version of. Another name renames it."
    )
    take_over: bool = Field(False, description="Replace a skill of this name from elsewhere.")


class NewerRevision(Reply):
    version: int
    status: Status
    base_version: int = Field(description="The last version from the source before it.")


class Following(Reply):
    repository: str
    path: str
    fingerprint: str
    state: SourceState
    version: int = Field(description="The version that holds what the source last had.")
    name: str = Field(description="That version's name. It differs while a rename waits.")
    status: Status | None = Field(description="That version's, if you may read it.")
    revision: NewerRevision | None = Field(description="A change that the source lacks.")


class SourcedSkill(Reply):
    namespace: str
    name: str
    other_names: list[str]
    served_version: int | None
    pinned_version: int | None
    retired: bool
    made_in_registry: bool = Field(description="It began as an induction or a promotion.")
    follows: Following | None
