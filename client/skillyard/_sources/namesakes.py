"""Folders whose skills have one name: which are copies of one skill, and what to call the rest.

A name is made from the folder's own path, and never from its position in the import. So the same
tree gives the same names on any machine, and a third namesake does not rename the first two.
"""

import hashlib
import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from skillyard._local.folders import Contents
from skillyard._local.names import field_in, fold, start_of
from skillyard._sources.trees import Found
from skillyard.errors import InvalidInput
from skillyard.models import Message

_AGENT = re.compile(
    r"(?:claude(?:-code)?|codex|cursor|gemini(?:-cli)?|(?:github-)?copilot|opencode|windsurf|kiro"
    r"|cline|roo|trae|qwen|goose|antigravity|openclaw)(?:-(?:plugin|skills))?"
)
# Among copies of a skill, a copy for no particular agent is served first, then the copies for these
# agents, then any other.
_PREFERRED_AGENTS = ("claude", "agents", "codex")
_CONTAINERS = {"skills", "skill", "plugins", "plugin", "packages", "src", "dist", "providers"}
_MIN_SHARED_WORDS = 0.7


@dataclass(eq=False)
class Distinct:
    """One skill, and the folders that hold it. The first is the one that is served."""

    folders: list[Found]
    own_name: str | None = None
    """The name to publish under, if the skill cannot have the name in its SKILL.md."""
    warnings: list[Message] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.own_name or self.folders[0].name

    def warn(self, code: str, message: str) -> None:
        self.warnings.append(Message(code=code, message=message))


@dataclass(frozen=True)
class _Place:
    """What a folder's path says, as folded words, with the nearest part first."""

    topics: list[str]
    agents: list[str]
    path: str


def tell_apart(found: Sequence[Found], kept: Mapping[Path, str]) -> list[Distinct]:
    """`kept` has the names that folders were given before, which they keep."""
    by_name = defaultdict(list)
    for one in found:
        by_name[one.name].append(one)
    taken, skills = {*by_name, *kept.values()}, []
    for name, group in sorted(by_name.items()):
        if len(group) == 1 and kept.get(group[0].skill_md.parent, name) == name:
            skills.append(Distinct(group))
        else:
            skills += _Namesakes(name, group).settle(taken, kept)
    return skills


def likest(skills: Sequence[Distinct], skill_md: bytes) -> Distinct | None:
    """The namesake that is a later version of `skill_md`, if one is."""
    description, words = field_in(skill_md, "description"), _words(skill_md)

    def likeness(skill: Distinct) -> tuple[bool, float]:
        own = start_of(skill.folders[0].skill_md)
        return field_in(own, "description") == description != "", _share(_words(own), words)

    best = max(skills, key=likeness)
    has_description, share = likeness(best)
    return best if has_description or share >= _MIN_SHARED_WORDS else None


class _Namesakes:
    def __init__(self, name: str, group: list[Found]) -> None:
        self._name, self._group = name, group
        top = Path(os.path.commonpath([one.around.root for one in group]))
        self._places = {one: _place(one.skill_md.parent.relative_to(top), name) for one in group}

    def settle(self, taken: set[str], kept: Mapping[Path, str]) -> list[Distinct]:
        skills = self._without_copies()
        # The same skill under two of an import's paths is two versions, in the order given.
        first = {s: next(o for o in skills if o is s or _are_versions(o, s)) for s in skills}
        self._name_each([s for s in skills if first[s] is s], taken, kept)
        for skill in skills:
            skill.own_name = first[skill].own_name
            if skill.own_name and (others := [s for s in skills if s.own_name != skill.own_name]):
                skill.warn(
                    "name_qualified",
                    f"{others[0].folders[0].folder} is another skill named {self._name}, so this "
                    f"one is served as {skill.own_name}. To choose, change its `name`.",
                )
        return skills

    def _without_copies(self) -> list[Distinct]:
        skills: list[Distinct] = []
        files = {one: _fingerprint(one) for one in self._group}
        for one in sorted(self._group, key=self._preference):
            for skill in skills:
                served = skill.folders[0]
                is_same = files[one] == files[served]
                if (is_same and one.around is served.around) or self._is_agents_copy(one, served):
                    skill.folders.append(one)
                    if not is_same:
                        skill.warn(
                            "copies_differ",
                            f"This is served, not the copy in {one.folder}, which differs.",
                        )
                    break
            else:
                skills.append(Distinct([one]))
        return skills

    def _preference(self, one: Found) -> tuple[int, int, str]:
        place = self._places[one]
        if not place.agents:
            return -1, len(place.topics), place.path
        ranks = (n for n, agent in enumerate(_PREFERRED_AGENTS) if agent in place.agents[0])
        return next(ranks, len(_PREFERRED_AGENTS)), len(place.topics), place.path

    def _is_agents_copy(self, one: Found, other: Found) -> bool:
        here, there = self._places[one], self._places[other]
        same_topic = here.topics == there.topics or not (here.topics and there.topics)
        if here.agents == there.agents or not same_topic:
            return False
        ours, theirs = (_words(start_of(each.skill_md)) for each in (one, other))
        return _share(ours, theirs) >= _MIN_SHARED_WORDS or _have_one_description(one, other)

    def _name_each(self, skills: list[Distinct], taken: set[str], kept: Mapping[Path, str]) -> None:
        waiting = []
        for skill in skills:
            if name := next(filter(None, (self._kept(one, kept) for one in skill.folders)), None):
                skill.own_name = None if name == self._name else name
            else:
                waiting.append(skill)
        is_free = self._name not in kept.values() or len(skills) == 1
        if is_free and (keeper := self._keeper(skills)) and keeper in waiting:
            waiting.remove(keeper)
        choices = [self._choices(skill.folders[0]) for skill in waiting]
        wanted = Counter(name for names in choices for name in set(names))
        for skill, names in zip(waiting, choices, strict=True):
            free = (name for name in names if wanted[name] == 1 and name not in taken)
            skill.own_name = next(free, names[-1])
            taken.add(skill.own_name)

    def _kept(self, one: Found, kept: Mapping[Path, str]) -> str | None:
        """An earlier name is kept, unless the author has changed the one in the SKILL.md."""
        folder = one.skill_md.parent
        name = kept.get(folder)
        if name is None or name == self._name:
            return name
        has_namesake = len(self._group) > 1 or self._name in kept.values()
        was_shortened = name == fold(folder.name) and not has_namesake
        return name if name in self._choices(one) and not was_shortened else None

    def _keeper(self, skills: list[Distinct]) -> Distinct | None:
        """The skill that keeps the unqualified name, or None if no single skill has priority."""
        in_own_folder = [s for s in skills if fold(s.folders[0].skill_md.parent.name) == self._name]
        at_top = [s for s in skills if not self._places[s.folders[0]].topics][:1]
        return next((some[0] for some in (skills, at_top, in_own_folder) if len(some) == 1), None)

    def _choices(self, one: Found) -> list[str]:
        """The names to try, each with more of the path. The last is unique to the folder."""
        place, name, names = self._places[one], self._name, []
        for word in (*place.topics, *place.agents):
            if f"-{word}-" not in f"-{name}-":
                name = word if f"-{name}-" in f"-{word}-" else f"{word}-{name}"
                names.append(name)
        return [*names, f"{self._name}-{hashlib.sha256(os.fsencode(place.path)).hexdigest()[:8]}"]


def _place(folder: Path, name: str) -> _Place:
    topics, agents = [], []
    for part, inside in zip(folder.parts, (*folder.parts[1:], ""), strict=False):
        word = fold(part)
        if inside and (_AGENT.fullmatch(word) or (part.startswith(".") and inside == "skills")):
            agents.append(word)
        elif word and word != name and word not in _CONTAINERS:
            topics.append(word)
    return _Place(topics[::-1], agents[::-1], folder.as_posix())


def _are_versions(skill: Distinct, other: Distinct) -> bool:
    one, two = skill.folders[0], other.folders[0]
    return one.around is not two.around and _have_one_description(one, two)


def _have_one_description(one: Found, other: Found) -> bool:
    ours, theirs = (field_in(start_of(each.skill_md), "description") for each in (one, other))
    return ours == theirs != ""


def _words(skill_md: bytes) -> set[bytes]:
    return set(skill_md.lower().split()) - {b"---", b"name:", b"description:"}


def _share(ours: set[bytes], theirs: set[bytes]) -> float:
    return len(ours & theirs) / max(len(ours), len(theirs), 1)


def _fingerprint(one: Found) -> object:
    """Equal for folders with the same files. One that cannot be read equals no other."""
    with suppress(InvalidInput, OSError):
        files = Contents(one.folder, one.around, one.inner).read()
        return {f.path: hashlib.sha256(f.content.replace(b"\r\n", b"\n")).digest() for f in files}
    return one
