from skillyard._calls import (
    Call,
    Flow,
    PageFlow,
    get,
    listing,
    named_path,
    operation,
    pages,
    segment,
    skill_path,
    task_in_url,
    version_path,
)
from skillyard._refs import SkillLike, ref_of
from skillyard.models import CallGraph, Diff, ServedSkill, Version, VersionSummary


class Reading:
    @listing
    def list_skills(
        self,
        *,
        namespace: str | None = None,
        kind: str | None = None,
        granularity: str | None = None,
        min_utility: float | None = None,
        utility_verdict: str | None = None,
        state: str | None = None,
        name: str | None = None,
    ) -> PageFlow[ServedSkill]:
        """The served version of each skill. `name` is any part of a name.

        `state` lists those that are `retired`, `merged`, `quarantined`, `unserved` or `any`.
        """
        return pages(
            ServedSkill,
            "/v1/skills",
            namespace=namespace,
            kind=kind,
            granularity=granularity,
            min_utility=min_utility,
            utility_verdict=utility_verdict,
            state=state,
            name=name,
        )

    @operation
    def get_skill(
        self,
        skill: SkillLike,
        *,
        q: str | None = None,
        expand: bool = False,
        episode: str | None = None,
    ) -> Flow[Version]:
        """The version that `skill` names, or else the served one, with lessons for the task `q`.

        `expand` replaces a workflow's calls by their steps. The draws of `episode` hold for both.
        """
        return get_version(skill, q, expand=expand or None, episode=episode)

    @operation
    def get_calls(self, version: SkillLike) -> Flow[CallGraph]:
        """What a version calls, and the versions that withdrawing it would flag."""
        return get(CallGraph, f"{version_path(version)}/calls")

    @listing
    def list_versions(self, skill: SkillLike) -> PageFlow[VersionSummary]:
        """The versions that you may read, newest first."""
        return history(skill)

    @operation
    def diff(
        self,
        skill: SkillLike,
        *,
        from_version: int | None = None,
        to_version: int | None = None,
        path: str | None = None,
    ) -> Flow[Diff]:
        """By default, from the served version (or the one before) to the one that `skill` names
        (or the newest). `from_version=0` is the empty folder. `path` gives one file, whole."""
        target = ref_of(skill).version if to_version is None else to_version
        query = {"from": from_version, "to": target, "path": path}
        return get(Diff, f"{skill_path(skill)}/diff", **query)

    @operation
    def get_file(self, skill: SkillLike, path: str) -> Flow[bytes]:
        return _get_bytes(skill, f"files/{segment(path, slashes=True)}")

    @operation
    def get_original(self, skill: SkillLike) -> Flow[bytes]:
        """The SKILL.md as it was sent, before any repair."""
        return _get_bytes(skill, "original")

    @operation
    def get_archive(self, skill: SkillLike) -> Flow[bytes]:
        """The zip as it is served. `download` unpacks and verifies it."""
        return _get_bytes(skill, "archive")


def get_version(skill: SkillLike, q: str | None = None, **options: object) -> Flow[Version]:
    return get(Version, named_path(skill), q=task_in_url(q), **options)


def history(skill: SkillLike) -> PageFlow[VersionSummary]:
    return pages(VersionSummary, f"{skill_path(skill)}/versions")


def _get_bytes(skill: SkillLike, what: str) -> Flow[bytes]:
    if ref_of(skill).version is None:
        skill = yield from get_version(skill)
    content: bytes = yield Call("GET", f"{version_path(skill)}/{what}")
    return content
