import base64
import os
from collections.abc import Iterable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from skillyard._calls import (
    Call,
    Flow,
    PageFlow,
    as_json,
    get,
    listing,
    on_disk,
    operation,
    pages,
    parse,
    segment,
    skill_path,
    version_path,
)
from skillyard._files import File
from skillyard._local.uploads import JSON, Upload, archive_upload, markdown_upload, read_upload
from skillyard._polling import poll
from skillyard._refs import SkillLike
from skillyard.models import Maintainer, Published, Variable, Version

ROUTING_SECONDS = 15


class Publishing:
    @operation
    def publish(
        self,
        *,
        description: str,
        body: str,
        name: str | None = None,
        namespace: str | None = None,
        kind: str | None = None,
        granularity: str | None = None,
        files: Iterable[File] = (),
        variables: Sequence[str | Mapping[str, Any] | Variable] | None = None,
        steps: Sequence[Mapping[str, Any]] | None = None,
        base_version: int | None = None,
        model: str | None = None,
    ) -> Flow[Published]:
        """Publish a version from its parts. A missing name is derived from the description.

        Content equal to the newest version creates nothing: see the result's `created`.
        `base_version` is the version that this revises (0 for none); `Conflict` if it is stale.
        `model` is the one that wrote it, for the transfer view. `steps` make it a workflow.
        """
        bundled = files_as_json(files)
        fields = {"description": description, "body": body, "name": name, "files": bundled}
        workflow = {"variables": variables, "steps": steps}
        content = as_json(fields | workflow | {"kind": kind, "granularity": granularity})
        return _publish(Upload(JSON, content), None, namespace, base_version, model)

    @operation
    def publish_markdown(
        self,
        text: str | bytes,
        *,
        name: str | None = None,
        namespace: str | None = None,
        base_version: int | None = None,
        model: str | None = None,
    ) -> Flow[Published]:
        """Publish the content of a SKILL.md. `name` overrides the one in it."""
        return _publish(markdown_upload(text), name, namespace, base_version, model)

    @operation
    def publish_archive(
        self,
        archive: bytes,
        *,
        name: str | None = None,
        namespace: str | None = None,
        base_version: int | None = None,
        model: str | None = None,
    ) -> Flow[Published]:
        """Publish a zip or tar.gz of a skill's folder."""
        return _publish(archive_upload(archive), name, namespace, base_version, model)

    @operation
    def publish_path(
        self,
        path: str | os.PathLike[str],
        *,
        name: str | None = None,
        namespace: str | None = None,
        base_version: int | None = None,
        model: str | None = None,
    ) -> Flow[Published]:
        """Publish a skill's folder, a lone SKILL.md or an archive."""
        upload = yield from on_disk(lambda: read_upload(Path(path).expanduser()))
        return (yield from _publish(upload, name, namespace, base_version, model))

    @listing
    def list_maintainers(self, skill: SkillLike) -> PageFlow[Maintainer]:
        return pages(Maintainer, f"{skill_path(skill)}/maintainers")

    @operation
    def add_maintainer(self, skill: SkillLike, principal: str) -> Flow[None]:
        yield Call("PUT", _maintainer_path(skill, principal))

    @operation
    def remove_maintainer(self, skill: SkillLike, principal: str) -> Flow[None]:
        yield Call("DELETE", _maintainer_path(skill, principal))

    @operation
    def dismiss_similar(self, skill: SkillLike, other: str) -> Flow[None]:
        """Stop advising that `skill` resembles the one named `other` in its namespace."""
        yield Call("DELETE", f"{skill_path(skill)}/similar/{segment(other)}")


def files_as_json(files: Iterable[File]) -> list[dict[str, object]]:
    return [
        {
            "path": file.path,
            "content": base64.b64encode(file.content).decode(),
            "encoding": "base64",
            "executable": file.executable,
        }
        for file in files
    ]


def send_upload(
    upload: Upload,
    name: str | None,
    namespace: str | None,
    base_version: int | None,
    model: str | None = None,
) -> Flow[Published]:
    params = {
        "namespace": namespace,
        "name": name,
        "folder": upload.folder,
        "base_version": base_version,
        "model": model,
    }
    reply = yield Call("POST", "/v1/skills", params, upload.content, upload.media_type)
    return with_warnings_of(upload, parse(Published, reply))


def with_warnings_of(upload: Upload, published: Published) -> Published:
    return published.model_copy(update={"warnings": [*upload.warnings, *published.warnings]})


def awaits_routing(version: Published | Version) -> bool:
    """Whether the version's only hold is the routing check, which a background job makes."""
    return version.status == "pending" and [h.code for h in version.holds] == ["routing_pending"]


def routed(version: SkillLike) -> Flow[Version]:
    """Waits up to `ROUTING_SECONDS` for the routing check, and returns the version's state."""

    def is_settled(now: Version) -> bool:
        # A read that overlaps the job's end can see the old status with no hold left.
        return not awaits_routing(now) and [hold.code for hold in now.holds] != ["held_earlier"]

    read = partial(get, Version, version_path(version))
    return (yield from poll((yield from read()), read, until=is_settled, wait=ROUTING_SECONDS))


def _publish(
    upload: Upload, name: str | None, namespace: str | None, base: int | None, model: str | None
) -> Flow[Published]:
    published = yield from send_upload(upload, name, namespace, base, model)
    if not awaits_routing(published):
        return published
    now = yield from routed(published)
    return published.model_copy(update={"status": now.status, "holds": now.holds})


def _maintainer_path(skill: SkillLike, principal: str) -> str:
    return f"{skill_path(skill)}/maintainers/{segment(principal, slashes=True)}"
