"""Finding the skills in a tree of folders."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from skillyard._files import SKILL_MD
from skillyard._local.folders import find_skill_md
from skillyard._local.install import is_staging
from skillyard._local.litter import is_junk
from skillyard._local.names import name_of
from skillyard._local.repositories import IGNORED, Surroundings
from skillyard._sources.items import Refusal

# Inside a skill, a SKILL.md under one of these folders is material to read, not a skill to serve.
_MATERIAL = {
    *("assets", "evals", "example", "examples", "fixtures", "reference", "references"),
    *("resources", "samples", "template", "templates", "test", "testdata", "tests"),
}


@dataclass(frozen=True, eq=False)
class Found:
    folder: Path
    """The skill's folder, as the user would type its path."""
    skill_md: Path
    """Absolute, in the folder that any symbolic link led to."""
    around: Surroundings
    inner: frozenset[Path] = frozenset()
    """The folders inside it that are skills of their own."""

    @cached_property
    def name(self) -> str:
        return name_of(self.skill_md)


class Tree:
    def __init__(self, root: Path) -> None:
        self._root, self._around = root, Surroundings(root)
        self._entered: set[Path] = set()
        self.ignored: list[Path] = []
        """The folders of skills that were passed over, since git ignores them."""

    def walk(self) -> Iterator[Found | Refusal]:
        return self._walk(self._root, self._around.named, in_skill=False)

    def _walk(self, folder: Path, real: Path, *, in_skill: bool) -> Iterator[Found | Refusal]:
        if real in self._entered:
            return
        self._entered.add(real)
        try:
            skill_md = find_skill_md(real)
            if skill_md is None:
                yield from self._below(folder, real, in_skill=in_skill)
            elif real != self._around.named and self._around.why_left_out(skill_md):
                self.ignored.append(folder)
            else:
                yield from self._skill(folder, skill_md)
        except OSError as error:
            yield Refusal(str(folder), "unreadable_file", str(error))

    def _skill(self, folder: Path, skill_md: Path) -> Iterator[Found | Refusal]:
        """A SKILL.md at the top of a repository or an import is often an index of other skills."""
        real = skill_md.parent
        is_top = real == self._around.named or (real / ".git").exists()
        below = self._below(folder, real, in_skill=True) if is_top else ()
        inner = [one for one in below if isinstance(one, Found)]
        folders = (real / one.folder.relative_to(folder) for one in inner)
        found = Found(folder, skill_md, self._around, frozenset(folders))
        _ = found.name  # Read now, so that an unreadable file refuses only this skill.
        yield from (found, *inner)

    def _below(self, folder: Path, real: Path, *, in_skill: bool) -> Iterator[Found | Refusal]:
        for child in sorted(real.iterdir()):
            name, target = child.name, self._around.target_of(child)
            if not (target or child).is_dir():
                continue
            if is_junk(name) or is_staging(name) or (in_skill and name.lower() in _MATERIAL):
                continue
            if _holds_others_skills(child):
                continue
            if reason := self._around.why_left_out(child):
                if reason == IGNORED and _has_skills_near_top(child):
                    self.ignored.append(folder / name)
            elif target is None:
                yield from self._walk(folder / name, child, in_skill=in_skill)
            elif not in_skill:
                yield from self._follow(folder / name, target)

    def _follow(self, link: Path, target: Path) -> Iterator[Found | Refusal]:
        if target.is_relative_to(self._around.named) or target in self._around.named.parents:
            return  # The walk either reaches this target anyway, or would loop by following it.
        if reason := self._around.why_out_of_reach(target):
            detail = f"Its target is not read ({reason}). To import that, name it as a path."
            yield Refusal(str(link), "link_not_followed", detail)
        else:
            yield from self._walk(link, target, in_skill=False)


def _holds_others_skills(folder: Path) -> bool:
    """Whether its skills came with a dependency, or a pull or a sync put them out of the way."""
    synced = folder.parent / folder.name.removeprefix("withdrawn-")
    is_set_aside = synced != folder and synced.is_dir()
    return (is_set_aside or folder.name in ("site-packages", ".pinned")) and not find_skill_md(
        folder
    )


def _has_skills_near_top(folder: Path) -> bool:
    """An ignored folder can be huge, so this looks no deeper than `.claude/skills/name`."""
    return any(any(folder.glob("*/" * depth + SKILL_MD)) for depth in range(3))
