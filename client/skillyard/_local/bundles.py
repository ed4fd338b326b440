"""A skill's folder as it is published: without private files, and with those that it links to."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from skillyard._digest import digest_of
from skillyard._files import File, manifest_of
from skillyard._local.folders import Contents, is_skill_md
from skillyard._local.linked_files import Linker, NameOf
from skillyard._local.links import may_lead_out
from skillyard._local.names import name_of
from skillyard._local.repositories import Surroundings
from skillyard.models import Message

_MAX_NAMED = 10


@dataclass(frozen=True)
class Bundle:
    files: list[File]
    warnings: tuple[Message, ...]


def read_bundle(
    folder: Path,
    around: Surroundings | None = None,
    *,
    without: Collection[Path] = (),
    name_of: NameOf = name_of,
) -> Bundle:
    """`without` names the folders inside it that are published as skills of their own."""
    contents = Contents(folder, around or Surroundings(folder), without)
    files, of_links = Linker(contents, name_of).link()
    warnings = (*_left_out(contents), *_nested(contents), *_agent_paths(contents, files), *of_links)
    return Bundle(files, warnings)


def bundle_digest(
    folder: Path, around: Surroundings, *, without: Collection[Path], name_of: NameOf
) -> str:
    """A hash that changes whenever the bundle does.

    Following links is slow, so it is skipped unless a link may lead out of the folder.
    """
    contents = Contents(folder, around, without)
    files = contents.read()
    is_plain = not without and all(
        origin.is_relative_to(contents.folder) for origin in contents.origins.values()
    )
    if not is_plain or any(may_lead_out(file.path, file.content) for file in files):
        files, _ = Linker(contents, name_of).link()
    return digest_of(manifest_of(files))


def some_of(names: Sequence[str]) -> str:
    more = len(names) - _MAX_NAMED
    return ", ".join(names[:_MAX_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def _left_out(contents: Contents) -> Iterator[Message]:
    if groups := [f"{some_of(paths)} ({why})" for why, paths in contents.left_out.items()]:
        yield Message(code="left_out", message=f"Left out: {'; '.join(groups)}.")


def _nested(contents: Contents) -> Iterator[Message]:
    paths = (path.rpartition("/") for path in contents.origins)
    if inner := [folder for folder, _, name in paths if folder and is_skill_md(name)]:
        yield Message(
            code="skills_bundled",
            message=f"Other skills were bundled inside it: {some_of(inner)}. To serve them by "
            "themselves, name their folders to `skillyard import`.",
        )


def _agent_paths(contents: Contents, files: Sequence[File]) -> Iterator[Message]:
    skill_md = next((file.content for file in files if is_skill_md(file.path)), b"")
    if b"/skills/" not in skill_md:
        return
    pattern = rf"(?<![\w.])\.\w+/skills/{re.escape(contents.folder.name)}/"
    if paths := sorted(set(re.findall(pattern, skill_md.decode(errors="replace")))):
        yield Message(
            code="agent_path",
            message=f"It names its files by {some_of(paths)}, and another agent installs them "
            "elsewhere. Paths from the skill's own folder work in all agents.",
        )
