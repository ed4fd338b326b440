"""The public skills that have evals, as folders."""

from pathlib import Path

from app.settings import Settings
from app.skill_format import SKILL_MD, File, Limits, Package, build_archive, from_archive
from benchmarks.support import data


def skills_with_evals(folder: Path) -> list[Package]:
    evals = {row["name"]: row["text"] for row in data.read(folder, "skills/evals")}
    limits = Limits.from_settings(Settings())
    return [
        from_archive(build_archive(_files(row["text"], evals[name])), limits, name=name)
        for row in data.library(folder)
        if (name := row["name"]) in evals
    ]


def _files(skill_md: str, evals: str) -> list[File]:
    return [File(SKILL_MD, skill_md.encode()), File("evals/evals.json", evals.encode())]
