"""The lock file: what a folder follows, and the version of each skill that it was given."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, ValidationError

from skillyard._files import check_paths, read_text
from skillyard._refs import SkillRef
from skillyard.errors import InvalidInput, SkillyardError

LOCK_NAME = "skillyard.lock"
EVERY = "*"
"""As a followed skill's name: all that its namespace serves."""


def _folder_name(name: str) -> str:
    try:
        check_paths([name])
    except SkillyardError as error:
        raise ValueError("it is not safe as a folder's name") from error
    if "/" in name:
        raise ValueError("it has a slash")
    return name


def _reference(text: str) -> str:
    try:
        return str(SkillRef.parse(text))
    except InvalidInput as error:
        raise ValueError("it is not namespace/name[@version]") from error


class Locked(BaseModel):
    model_config = ConfigDict(frozen=True)

    namespace: str
    name: Annotated[str, AfterValidator(_folder_name)]
    version: int
    digest: str

    @property
    def ref(self) -> SkillRef:
        return SkillRef(self.namespace, self.name, self.version)


class Lock(BaseModel):
    format: Literal[1] = 1
    registry: str
    """A lock may come with a cloned project, so this URL is only compared and never called."""
    memory: bool = True
    follow: list[Annotated[str, AfterValidator(_reference)]] = Field(default_factory=list)
    exclude: list[Annotated[str, AfterValidator(_reference)]] = Field(default_factory=list)
    skills: list[Locked] = Field(default_factory=list)

    @classmethod
    def read(cls, folder: Path) -> Self | None:
        path = folder / LOCK_NAME
        try:
            content = path.read_bytes()
        except FileNotFoundError:
            return None
        try:
            return cls.model_validate_json(read_text(content).strip("\0\x1a \r\n"))
        except ValidationError as error:
            first = error.errors()[0]
            where = ".".join(map(str, first["loc"]))
            remedy = "Repair it, or delete it and name the skills again."
            if where == "format" and isinstance(first["input"], int):
                remedy = "A newer skillyard wrote it: upgrade this one."
            cause = f"{where}: {first['msg']}" if where else first["msg"]
            raise InvalidInput(
                "invalid_lock_file", f"Cannot read {path} ({cause}). {remedy}"
            ) from error

    def save(self, folder: Path) -> None:
        path = folder / LOCK_NAME
        if Lock.read(folder) != self:
            draft = folder / f"._{LOCK_NAME}"
            draft.unlink(missing_ok=True)
            draft.write_bytes(json.dumps(self.model_dump(), indent=2).encode() + b"\n")
            draft.replace(path)

    def add(self, ref: SkillRef) -> None:
        if str(ref) not in self.follow:
            self.follow = [*_without(self.follow, ref), str(ref)]
        self.exclude = _without(self.exclude, ref)

    def drop(self, ref: SkillRef) -> None:
        before, self.follow = self.follow, _without(self.follow, ref)
        named, skill = before != self.follow, identity(ref)
        installed = any(identity(entry.ref) == skill for entry in self.skills)
        if ref.name == EVERY and named:
            self.exclude = [one for one in self.exclude if not one.startswith(f"{ref.namespace}/")]
        # A skill can be installed without being named: with its namespace, with a workflow, or in
        # place of a merged one. Dropping it then means excluding it.
        elif f"{ref.namespace}/{EVERY}" in self.follow or (installed and not named):
            self.exclude = sorted({*self.exclude, skill})
        elif not (named or skill in self.exclude):
            detail = f"This folder does not follow {ref}. {LOCK_NAME} lists what it does."
            raise InvalidInput("not_followed", detail)


def identity(ref: SkillRef) -> str:
    return f"{ref.namespace}/{ref.name}"


def _without(written: Iterable[str], ref: SkillRef) -> list[str]:
    return [one for one in written if identity(SkillRef.parse(one)) != identity(ref)]
