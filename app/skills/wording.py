"""Saying what a skill serves, so that no reply to a decision claims more than it did."""

from app.infra.db.tables import Skill


def now_served(name: str, served: int | None, pinned: int | None, *, retired: bool) -> str:
    subject = f"{f'Version {served}' if served else 'No version'} of {name} is served now"
    if retired:
        return f"{subject}, since it is retired."
    if pinned is None:
        return f"{subject}."
    if pinned == served:
        return f"{subject}, and is pinned."
    return f"{subject}, since the pinned version {pinned} was withdrawn."


def served_by(skill: Skill) -> str:
    """Call after `refresh_served`."""
    retired = skill.retired_at is not None
    served = now_served(skill.name, skill.served_version, skill.pinned_version, retired=retired)
    if skill.candidate_version is None:
        return served
    return f"{served} Version {skill.candidate_version} waits in a trial."
