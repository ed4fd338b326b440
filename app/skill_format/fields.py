"""Bringing the frontmatter's keys into the shape that the Agent Skills format gives them."""

import re

from app.errors import Invalid
from app.skill_format.document import Document
from app.skill_format.files import SKILL_MD
from app.skill_format.invalid_yaml import typed_text
from app.skill_format.yaml_reader import Block, Entry, Plain, Value
from app.skill_format.yaml_writer import as_json, reads_as_text
from app.text import quoted

MAX_COMPATIBILITY = 500
_REQUIRED = ("name", "description")
_OPTIONAL = ("license", "compatibility", "metadata", "allowed-tools")
_NEVER_GUESSED = (*_REQUIRED, "allowed-tools", "hooks")
_ARGUMENTS = re.compile(r"\([^()]*+\)")


def repair_fields(document: Document) -> None:
    _lower_keys(document)
    _merge_duplicates(document)
    for entry in document.entries:
        if entry.key == "metadata":
            _repair_metadata(document, entry)
        elif entry.key in _REQUIRED or entry.key in _OPTIONAL:
            _repair_text(document, entry)
        elif entry.key == "argument-hint" and entry.inline_collection:
            _read_as_typed(entry)
        if entry.flaw:
            document.note("yaml_rewritten", f"{_place(entry)} {entry.flaw}. It was rewritten.")
    _cut_compatibility(document)


def text_of(value: Value | None) -> str:
    """A text field's value, without the line break that ends a `|` or `>` block."""
    if not isinstance(value, str):
        return ""
    return value.strip() if isinstance(value, Block) else str(value)


def cut(text: str, units: int) -> str:
    """At most `units` UTF-16 units, which is how JavaScript clients count."""
    return text.encode("utf-16-le")[: 2 * units].decode("utf-16-le", "ignore")


def _lower_keys(document: Document) -> None:
    keys = {entry.key for entry in document.entries}
    miscased = [e for e in document.entries if e.key.lower() not in keys]
    # Keys are lowered only if `name` or `description` needs it. In an otherwise correct file, a key
    # such as `License` is left alone as an unknown key.
    if any(entry.key.lower() in _REQUIRED for entry in miscased):
        for entry in miscased:
            if entry.key.lower() in _REQUIRED + _OPTIONAL:
                document.note("key_renamed", f"{_place(entry)} was put in lower case.")
                entry.key, entry.changed = entry.key.lower(), True


def _merge_duplicates(document: Document) -> None:
    seen: dict[str, Entry] = {}
    for entry in document.entries:
        first = seen.setdefault(entry.key, entry)
        if first is entry:
            continue
        old, new = first.value, entry.value
        if old == new or not new:
            outcome = "The repeat was dropped."
        elif old and entry.key in _NEVER_GUESSED:
            raise Invalid(
                "duplicate_key",
                f"{_place(entry)} is also set on line {first.line}, to something else. "
                "Delete one of the two.",
            )
        else:
            if isinstance(old, dict) and isinstance(new, dict):
                new = old | new
            first.comments.append(f"# {entry.key} was also: {as_json(old)}")
            first.value, first.source = new, entry.source
            outcome = "The last value was kept, and the earlier one became a comment."
        first.changed = True
        first.comments += entry.comments
        document.note("duplicate_key", f"{_place(entry)} repeats line {first.line}. {outcome}")
    document.entries = list(seen.values())


def _repair_text(document: Document, entry: Entry) -> None:
    value = entry.value
    if isinstance(value, str):
        if value and not reads_as_text(value):
            entry.value, entry.changed = str(value), True
            document.note("value_quoted", f"{_place(entry)} was put in quotes to keep it text.")
    elif entry.key in _REQUIRED:
        _read_as_typed(entry)
    else:
        entry.value, entry.changed, entry.flaw = _joined(entry.key, value), True, None
        document.note("value_to_text", f"{_place(entry)} must be a string, so it became one.")


def _read_as_typed(entry: Entry) -> None:
    entry.value = typed_text(entry.source) if entry.source.count("\n") else as_json(entry.value)
    entry.comments = [line for line in entry.source.split("\n") if line.startswith("#")]
    entry.flaw = "looks like a YAML list or mapping, but was read as plain text"


def _joined(key: str, value: list[Value] | dict[str, Value]) -> str:
    if isinstance(value, dict):
        return as_json(value)
    items = [_as_text(item) for item in value]
    spaced = key == "allowed-tools" and not any(" " in _ARGUMENTS.sub("", item) for item in items)
    return (" " if spaced else ", ").join(items)


def _as_text(value: Value) -> str:
    return str(value) if isinstance(value, str) else as_json(value)


def _repair_metadata(document: Document, entry: Entry) -> None:
    value = entry.value
    if not value and not entry.flaw and isinstance(value, Plain):
        return
    if isinstance(value, dict) and all(
        reads_as_text(key) and (reads_as_text(item) or _is_switch(key, item))
        for key, item in value.items()
    ):
        return
    if not isinstance(value, dict):
        value = {"value": value} if value else {}
    entry.value = {
        str(key): item if _is_switch(key, item) else _as_text(item) for key, item in value.items()
    }
    entry.changed, entry.flaw = True, None
    document.note(
        "metadata_to_text",
        f"{_place(entry)} must map strings to strings, so its values became text; "
        "nested ones are JSON.",
    )


def _is_switch(key: str, value: Value) -> bool:
    """Whether this is `internal: true`. The `skills` CLI hides a skill only for a real boolean."""
    return key == "internal" and isinstance(value, Plain) and value in ("true", "True", "TRUE")


def _cut_compatibility(document: Document) -> None:
    entry = document.find("compatibility")
    if entry and isinstance(entry.value, str) and len(entry.value) > MAX_COMPATIBILITY:
        whole = entry.value.strip()
        document.put("compatibility", whole[:MAX_COMPATIBILITY])
        if len(whole) > MAX_COMPATIBILITY:
            put_metadata(document, "skillyard-compatibility", whole)
        document.note(
            "compatibility_cut",
            f"{_place(entry)} was cut to {MAX_COMPATIBILITY} characters; the rest is in metadata.",
        )


def metadata_of(document: Document) -> dict[str, Value]:
    metadata = document.get("metadata")
    return metadata if isinstance(metadata, dict) else {}


def put_metadata(document: Document, key: str, value: str) -> None:
    if metadata_of(document).get(key) != value:
        document.put("metadata", {**metadata_of(document), key: value})


def _place(entry: Entry) -> str:
    return f"{SKILL_MD}, line {entry.line}: {quoted(entry.key)}"
