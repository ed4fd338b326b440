"""Turning any SKILL.md into one that every client accepts."""

from dataclasses import dataclass

from app.errors import Invalid, TooLarge
from app.skill_format.document import Document
from app.skill_format.fields import cut, metadata_of, put_metadata, repair_fields, text_of
from app.skill_format.files import SKILL_MD
from app.skill_format.frontmatter import read_document
from app.skill_format.model import Limits
from app.skill_format.names import is_valid_name, slug_of_name, slug_of_sentence
from app.skill_format.prose import first_heading, first_paragraph
from app.skill_format.yaml_writer import reads_as_text
from app.text import clean_text, quoted

MAX_DESCRIPTION = 1024
TITLE_KEY = "skillyard-title"


@dataclass(frozen=True)
class Naming:
    """What the sender says about the name, apart from the file."""

    override: str | None = None
    folder: str | None = None
    archive_folder: str | None = None
    """The archive's top folder. A heading is preferred, since this is often `repository-main`."""


@dataclass(frozen=True)
class SkillMd:
    content: bytes
    document: Document
    name: str
    source_name: str
    title: str | None
    description: str
    full_description: str


def read_skill_md(data: bytes, limits: Limits, naming: Naming) -> SkillMd:
    _check_size(data, limits, "is")
    document = read_document(data, limits.nesting)
    repair_fields(document)
    description, full_description = _settle_description(document)
    name, source_name = _settle_name(document, naming, full_description)
    content = data
    if document.notices:
        content = document.render()
        _check_size(content, limits, "would, once repaired, be")
        _check_repair(content, document, limits)
    title = _one_line(text_of(metadata_of(document).get(TITLE_KEY))) or None
    return SkillMd(content, document, name, source_name, title, description, full_description)


def _settle_description(document: Document) -> tuple[str, str]:
    typed = document.get("description")
    whole = text_of(typed)
    if "\0" in whole:
        whole = whole.replace("\0", "")
        document.put("description", whole)
        document.note("characters_removed", "NUL characters were removed from the description.")
    if not whole.strip():
        body = document.body
        whole = first_paragraph(body) or first_heading(body) or text_of(document.get("name"))
        whole = _one_line(whole) or _one_line(body[:MAX_DESCRIPTION])
        if not whole:
            raise Invalid(
                "empty_skill",
                f"{SKILL_MD}, line 1: the skill has no description and no text. Say what it does "
                "and when to use it in a `description:` line between two lines of ---.",
            )
        document.put("description", whole)
        document.note(
            "description_derived", f"There was no description; it is now {quoted(whole)}."
        )

    entry = document.find("description")
    assert entry is not None
    if cut(str(entry.value), MAX_DESCRIPTION) == entry.value:
        entry.value = whole
        return whole, whole
    served = cut(whole.strip(), MAX_DESCRIPTION)
    document.put("description", served)
    document.note(
        "description_cut",
        f"The description is served cut to {MAX_DESCRIPTION:,} characters. "
        "The whole of it is kept and searched.",
    )
    return served, whole


def _settle_name(document: Document, naming: Naming, description: str) -> tuple[str, str]:
    value = document.get("name") or ""
    typed = _one_line(text_of(value))
    override = _one_line(naming.override or "")
    heading = "" if typed else _one_line(first_heading(document.body) or "")
    source = (
        override
        or typed
        or _one_line(naming.folder or "")
        or heading
        or _one_line(naming.archive_folder or "")
    )
    name = slug_of_name(source) if source else slug_of_sentence(description)
    if value == name and reads_as_text(value):
        return name, source

    document.put("name", name)
    titles = [text for text in (override, typed, heading) if text and not is_valid_name(text)]
    if titles:
        put_metadata(document, TITLE_KEY, titles[0])
    if not typed:
        document.note("name_derived", f"{SKILL_MD} had no name; it is now '{name}'.")
    elif override:
        document.note("name_overridden", f"The name {quoted(typed)} was replaced by '{name}'.")
    else:
        document.note(
            "name_slugged",
            f"The name {quoted(text_of(value))} became '{name}': a name is up to 64 lowercase "
            "letters, digits and single hyphens.",
        )
    return name, source or description


def _one_line(text: str) -> str:
    return " ".join(clean_text(text).split())


def _check_size(data: bytes, limits: Limits, verb: str) -> None:
    if len(data) > limits.skill_md_bytes:
        raise TooLarge(
            "skill_md_too_large",
            f"{SKILL_MD} {verb} {len(data):,} bytes, over the limit of {limits.skill_md_bytes:,} "
            "(SKILLYARD_MAX_SKILL_MD_BYTES). Move details to files of their own and link to them.",
        )


def _check_repair(content: bytes, meant: Document, limits: Limits) -> None:
    """Never serve a repair that does not read back as valid, with the same keys."""
    served = read_document(content, limits.nesting)
    repair_fields(served)
    if served.notices or [e.key for e in served.entries] != [e.key for e in meant.entries]:
        line = next((entry.line for entry in meant.entries if entry.flaw), 1)
        raise Invalid(
            "invalid_frontmatter",
            f"{SKILL_MD}, line {line}: the frontmatter could not be repaired. "
            "Write it as plain `key: value` lines, with each value in double quotes.",
        )
