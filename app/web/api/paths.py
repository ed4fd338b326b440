"""The paths and parameters that several resources share."""

from typing import Annotated

from fastapi import Depends, Path, Query

from app.infra.db.paging import PageRequest
from app.skills.lookup import SkillPath
from app.text import clean_text
from app.wire import MAX_INT32

SKILL = "/skills/{namespace}/{name}"
VERSION = SKILL + "/versions/{number}"


async def _skill_path(
    namespace: Annotated[str, Path(examples=["default"])],
    name: Annotated[str, Path(examples=["resolve-rebase-conflicts"])],
) -> SkillPath:
    return SkillPath(clean_text(namespace), clean_text(name))


SkillInPath = Annotated[SkillPath, Depends(_skill_path)]
NumberInPath = Annotated[int, Path(ge=0, le=MAX_INT32, examples=[1])]
IdInPath = Annotated[int, Path(ge=0, le=2**53, examples=[1])]
Paging = Annotated[PageRequest, Query()]
