"""Reading skills for a preview of their utility, which needs only descriptions and SKILL.md."""

import base64
import io
import json
import os
import zipfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from skillyard._files import SKILL_MD
from skillyard._local.uploads import JSON, MARKDOWN, Upload
from skillyard._sources.episode_rows import EpisodeRow
from skillyard._sources.items import Item, Refusal
from skillyard._sources.paths import open_sources
from skillyard.errors import InvalidInput
from skillyard.models import Unreadable

_FIELDS = ("name", "description", "kind", "granularity")


@dataclass
class Gathered:
    described: list[dict[str, Any]] = field(default_factory=list)
    files: list[dict[str, Any]] = field(default_factory=list)
    unreadable: list[Unreadable] = field(default_factory=list)


def gather(skills: Sequence[str | os.PathLike[str] | Mapping[str, Any]]) -> Gathered:
    found = Gathered([_described(skill) for skill in skills if isinstance(skill, Mapping)])
    paths = [os.fspath(skill) for skill in skills if not isinstance(skill, Mapping)]
    with open_sources(paths, None) as sources:
        for item in sources:
            if refusal := item if isinstance(item, Refusal) else _add(found, item):
                found.unreadable.append(
                    Unreadable(path=refusal.source, code=refusal.code, message=refusal.detail)
                )
    return found


def _add(found: Gathered, item: Item | EpisodeRow) -> Refusal | None:
    if isinstance(item, EpisodeRow):
        return Refusal(item.source, "not_a_skill", "It is an episode.")
    try:
        upload = item.load()
        if upload.media_type == JSON:
            fields = _described(json.loads(upload.content))
            found.described.append(fields | {"name": fields["name"] or item.source})
        else:
            content = base64.b64encode(_skill_md(upload)).decode()
            names = {"path": item.source, "name": item.name, "folder": upload.folder}
            found.files.append(names | {"content": content, "encoding": "base64"})
    except InvalidInput as error:
        return Refusal(item.source, error.code, error.detail)
    except OSError as error:
        return Refusal(item.source, "unreadable_file", str(error))
    return None


def _described(skill: Mapping[str, Any]) -> dict[str, Any]:
    return {name: skill.get(name) for name in _FIELDS}


def _skill_md(upload: Upload) -> bytes:
    if upload.media_type == MARKDOWN:
        return upload.content
    if upload.folder is None:
        raise InvalidInput("archive_not_read", "It is an archive. Unpack it and name its folder.")
    with zipfile.ZipFile(io.BytesIO(upload.content)) as packed:
        return packed.read(min(n for n in packed.namelist() if n.lower() == SKILL_MD.lower()))
