"""One file of a skill, and the digest of a folder of them."""

import hashlib
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

SKILL_MD = "SKILL.md"


@dataclass(frozen=True)
class File:
    path: str
    content: bytes
    executable: bool = False

    @cached_property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()


def in_order(files: Iterable[File]) -> tuple[File, ...]:
    return tuple(sorted(files, key=lambda file: file.path.encode()))


def digest_of(files: Iterable[File]) -> str:
    manifest = "".join(
        f"{file.sha256} {'x' if file.executable else '-'} {file.path}\n" for file in in_order(files)
    )
    return "sha256:" + hashlib.sha256(manifest.encode()).hexdigest()
