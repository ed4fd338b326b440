import base64
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from skillyard._calls import (
    Call,
    Flow,
    PageFlow,
    as_json,
    listing,
    on_disk,
    operation,
    pages,
    parse,
    send,
)
from skillyard._local.uploads import Upload, read_upload
from skillyard._operations.publishing import with_warnings_of
from skillyard.models import (
    Imported,
    ImportResults,
    Previewed,
    PreviewResults,
    Removed,
    SourcedSkill,
)

Paths = Iterable[str | os.PathLike[str]]


@dataclass(frozen=True)
class Sent:
    """One skill of a request that holds several."""

    upload: Upload
    name: str | None = None
    base_version: int | None = None
    source: Mapping[str, Any] | None = None


class Importing:
    @operation
    def publish_paths(self, paths: Paths, *, namespace: str | None = None) -> Flow[list[Imported]]:
        """Publish up to 100 folders, files or archives at once. A refusal stops no other."""
        return (yield from send_all((yield from _read(paths)), namespace))

    @operation
    def preview_paths(self, paths: Paths, *, namespace: str | None = None) -> Flow[list[Previewed]]:
        """What the registry would make of up to 100 skills. Nothing is stored."""
        return (yield from preview_all((yield from _read(paths)), namespace, checks=True))

    @listing
    def list_mirrored(self, *, namespace: str | None = None) -> PageFlow[SourcedSkill]:
        """A namespace's skills, served or not, each with the source that it follows."""
        return pages(SourcedSkill, "/v1/mirrors/skills", namespace=namespace)

    @operation
    def report_deletions(
        self, repository: str, names: Sequence[str], *, namespace: str | None = None
    ) -> Flow[Removed]:
        """Retire up to 100 skills that their source no longer has, or propose that."""
        fields = {"repository": repository, "names": list(names), "namespace": namespace}
        return send(Removed, "POST", "/v1/mirrors/deletions", **fields)


def send_all(skills: Sequence[Sent], namespace: str | None) -> Flow[list[Imported]]:
    reply = yield Call("POST", "/v1/imports", content=_body(skills, namespace), slow=True)
    return [
        result.model_copy(update={"published": with_warnings_of(skill.upload, result.published)})
        if result.published
        else result
        for skill, result in zip(skills, parse(ImportResults, reply).results, strict=True)
    ]


def preview_all(
    skills: Sequence[Sent], namespace: str | None, *, checks: bool
) -> Flow[list[Previewed]]:
    content = _body(skills, namespace, checks=checks)
    reply = yield Call("POST", "/v1/imports/previews", content=content, writes=False, slow=True)
    return parse(PreviewResults, reply).results


def _read(paths: Paths) -> Flow[list[Sent]]:
    return on_disk(lambda: [Sent(read_upload(Path(path).expanduser())) for path in paths])


def _body(skills: Sequence[Sent], namespace: str | None, **options: bool) -> bytes:
    listed = [
        {
            "media_type": skill.upload.media_type,
            "content": base64.b64encode(skill.upload.content).decode(),
            "name": _encodable(skill.name),
            "folder": _encodable(skill.upload.folder),
            "base_version": skill.base_version,
            "source": skill.source,
        }
        for skill in skills
    ]
    return as_json({"namespace": namespace, "skills": listed, **options})


def _encodable(name: str | None) -> str | None:
    return name and name.encode(errors="replace").decode()
