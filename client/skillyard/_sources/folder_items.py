"""The skills in an import's folders, each once and under a name of its own."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from skillyard._local.bundles import bundle_digest, read_bundle, some_of
from skillyard._local.names import name_of
from skillyard._local.uploads import Upload, folder_upload
from skillyard._sources.items import Item, Refusal
from skillyard._sources.namesakes import Distinct, tell_apart
from skillyard._sources.trees import Found, Tree


class FolderItems:
    def __init__(self, roots: Sequence[Path]) -> None:
        trees = {root: Tree(root) for root in roots}
        self._entries = {root: list(tree.walk()) for root, tree in trees.items()}
        self._kept_names: dict[Path, str] = {}
        self._name_all()
        self.warnings = []
        if ignored := [str(folder) for tree in trees.values() for folder in tree.ignored]:
            self.warnings.append(
                f"Git ignores {some_of(ignored)}, so no skill there was sent. "
                "To send one, name its folder."
            )

    def contested(self) -> dict[str, list[Distinct]]:
        """The skills that compete for each name, except names whose earlier owner is known."""
        by_name = defaultdict(list)
        for one, skill in self._served.items():
            by_name[one.name].append(skill)
        kept = set(self._kept_names.values())
        return {
            name: skills
            for name, skills in by_name.items()
            if name not in kept and len({skill.name for skill in skills}) > 1
        }

    def keep_names(self, names: Mapping[Path, str]) -> None:
        """Lets folders keep the names that they were served under. The keys are absolute paths."""
        self._kept_names |= names
        self._name_all()

    def has_any(self, root: Path) -> bool:
        """Whether anything was found under `root`. Copies of skills from other paths count."""
        return bool(self._entries[root])

    def under(self, root: Path) -> Iterator[Item | Refusal]:
        for entry in self._entries[root]:
            if isinstance(entry, Refusal):
                yield entry
            elif skill := self._served.get(entry):
                load, digest = partial(self._load, skill), partial(self._digest, entry)
                yield Item(str(entry.folder), skill.name, load, skill.own_name, digest=digest)

    def _name_all(self) -> None:
        found = [one for some in self._entries.values() for one in some if isinstance(one, Found)]
        skills = tell_apart(found, self._kept_names)
        self._served = {skill.folders[0]: skill for skill in skills}
        self._names = {one.skill_md: skill.name for skill in skills for one in skill.folders}

    def _digest(self, one: Found) -> str:
        return bundle_digest(one.folder, one.around, without=one.inner, name_of=self._name_of)

    def _load(self, skill: Distinct) -> Upload:
        one = skill.folders[0]
        bundle = read_bundle(one.folder, one.around, without=one.inner, name_of=self._name_of)
        warnings = (*skill.warnings, *bundle.warnings)
        return folder_upload(one.folder, replace(bundle, warnings=warnings))

    def _name_of(self, skill_md: Path) -> str:
        return self._names.get(skill_md) or name_of(skill_md)
