"""Editing an agent's JSON or TOML file, and leaving the rest of it as it was."""

import json
import re
import stat
import tomllib
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar, cast

import tomlkit

from skillyard._local.storage import write_private
from skillyard.errors import InvalidInput

T = TypeVar("T")
Document = dict[str, Any]

_BOM = "\ufeff"
_FIRST_INDENT = re.compile(r"^[ \t]+(?=\S)", re.MULTILINE)


@dataclass(frozen=True)
class ConfigFile:
    path: Path
    # Both change the parsed file in place.
    add: Callable[[Document], None]
    remove: Callable[[Document], None]

    def read(self) -> str | None:
        try:
            return self.path.read_bytes().decode()
        except FileNotFoundError:
            return None
        except UnicodeDecodeError as error:
            raise self._unusable("it is not UTF-8") from error

    def installed(self, text: str | None) -> str:
        return self._edited(text, self.add)[0]

    def uninstalled(self, text: str) -> str:
        return self._edited(text, self.remove)[0]

    def has_same_rest(self, text: str | None, original: str | None) -> bool:
        """Whether nothing but our entries has changed, so that `original` can be put back."""
        if text is None:
            return False
        now, rest = self._edited(text, self.remove)
        before, rest_before = self._edited(self.installed(original), self.remove)
        # JSON has only its values to compare, but a new comment in TOML is a change too.
        return now.split() == before.split() if self.path.suffix == ".toml" else rest == rest_before

    def write(self, text: str | None) -> None:
        path = self.path.resolve()  # It may be a link into a repository of dotfiles.
        if text is None:
            path.unlink(missing_ok=True)
        elif path.exists():
            mode = stat.S_IMODE(path.stat().st_mode)
            write_private(path, text, mode)
            path.chmod(mode)  # The umask may have removed bits.
        else:
            write_private(path, text)

    def _edited(self, text: str | None, edit: Callable[[Document], None]) -> tuple[str, Document]:
        whole = text or ""
        text = whole.removeprefix(_BOM)
        try:
            before, document = self._parse(text), self._parse(text)
            edit(document)
            if self.path.suffix == ".toml" and not reads_back(document):
                raise ValueError("its way of writing `mcp_servers` cannot be edited safely")
        except ValueError as error:
            raise self._unusable(str(error).rstrip(".")) from error
        if document == before:
            return whole, document
        return _BOM * (text != whole) + self._dump(document, like=text), document

    def _parse(self, text: str) -> Document:
        if self.path.suffix == ".toml":
            try:
                return tomlkit.parse(text)
            except tomlkit.exceptions.TOMLKitError as error:
                raise ValueError(str(error)) from error
        if not isinstance(document := json.loads(text.strip() or "{}"), dict):
            raise ValueError("it is not a JSON object")
        return document

    def _dump(self, document: Document, *, like: str) -> str:
        if self.path.suffix == ".toml":
            return tomlkit.dumps(document)
        indent = _FIRST_INDENT.search(like)
        text = json.dumps(document, indent=indent[0] if indent else 2, ensure_ascii=False) + "\n"
        # A lone surrogate cannot be written as UTF-8, and its backslash form is valid JSON.
        text = text.encode(errors="backslashreplace").decode()
        return text.replace("\n", "\r\n") if "\r\n" in like else text

    def _unusable(self, cause: str) -> InvalidInput:
        return InvalidInput(
            "invalid_agent_config",
            f"Cannot edit {self.path}: {cause}. No file was changed. Repair it and try again.",
        )


def reads_back(document: Document) -> bool:
    """Whether a TOML document, once written, has the values that it has now."""
    with suppress(tomllib.TOMLDecodeError):
        return document == tomllib.loads(tomlkit.dumps(document))
    return False


def member(parent: Document, key: str, kind: type[T]) -> T:
    """The object or list under `key`, which is added if it is missing."""
    if parent.get(key) is None:
        parent[key] = kind()
    if not isinstance(parent[key], kind):
        raise ValueError(f"`{key}` is not {'a list' if kind is list else 'an object'}")
    return cast(T, parent[key])


def drop_if_empty(parent: Document, key: str) -> None:
    if key in parent and not parent[key]:
        del parent[key]
