"""What the console says after a decision, read from the stored result and not from the request."""

from collections import Counter
from collections.abc import Sequence

from app.skills import wording
from app.skills.decisions import Decision
from app.skills.views import Decided, VersionState
from app.text import counted

_DONE: dict[Decision, str] = {
    "approve": "Approved",
    "reject": "Rejected",
    "yank": "Yanked",
    "quarantine": "Quarantined",
    "restore": "Restored",
    "reopen": "Reopened",
}
# After a decision on more skills than this, they are counted instead of named.
_SKILLS_NAMED = 3
_UNDO = " To undo it, see Review's Rejected tab."


def now_served(state: VersionState) -> str:
    return wording.now_served(
        state.name, state.served_version, state.pinned_version, retired=state.retired
    )


def decided(decision: Decision, state: Decided) -> str:
    done = f"{_DONE[decision]} {state.name} version {state.version}"
    if decision in ("restore", "reopen") and state.status != "approved":
        done += f", which is {state.status} again"
    elif state.rollout == "candidate" and state.rollout_notice:
        done += ". It waits in a trial, and sync and feeds give it only once it takes over"
    elif state.copies:
        done += f", and with it what holds its text: {_named(state.copies)}"
    skills = {each.name: each for each in (state, *state.copies[:_SKILLS_NAMED])}
    served = " ".join(map(now_served, skills.values()))
    return f"{done}. {served}{_UNDO if decision == 'reject' else ''}"


def promoted(state: VersionState) -> str:
    outcome = "" if state.served else ", but it is not served"
    return f"Promoted version {state.version}{outcome}. {now_served(state)}"


def decided_many(decision: Decision, states: Sequence[VersionState]) -> str:
    done = [state for state in states if not (decision == "approve" and state.awaits_review)]
    sentences = [f"{_DONE[decision]} {counted(len(done), 'version')}."] if done else []
    if left := len(states) - len(done):
        sentences.append(
            f"{counted(left, 'version')} with a high risk, an earlier refusal, an outdated base or "
            "unpassed tests or evals stayed in the queue. Open each one to approve it."
        )
    skills = {(state.namespace, state.name): state for state in states}
    if decision == "approve" and done and not all(state.served for state in done):
        sentences.append(_standings(done))
    if len(skills) <= _SKILLS_NAMED:
        sentences += map(now_served, skills.values())
    else:
        serving = sum(state.served_version is not None for state in skills.values())
        if decision != "approve" or not done:
            sentences.append(f"Of their {len(skills)} skills, {serving} now have a served version.")
        elif all(state.served for state in done):
            sentences.append("Each approved version is served now.")
    return " ".join(sentences) + (_UNDO if decision == "reject" else "")


def _named(states: Sequence[VersionState]) -> str:
    names = ", ".join(f"{state.name} version {state.version}" for state in states[:_SKILLS_NAMED])
    more = len(states) - _SKILLS_NAMED
    return f"{names} and {more} more, which the audit log lists" if more > 0 else names


def _standings(approved: Sequence[VersionState]) -> str:
    """Such as "Of those approved: 3 served now, 1 held back by a pin."."""
    counts = Counter(map(_standing, approved))
    served = counts.pop("served now", 0)
    parts = [f"{served or 'none'} served now", *(f"{n} {why}" for why, n in counts.items())]
    return f"Of those approved: {', '.join(parts)}."


def _standing(state: VersionState) -> str:
    if state.served:
        return "served now"
    if state.retired:
        return "of a retired skill"
    if state.pinned_version:
        return "held back by a pin"
    if state.rollout == "candidate" and state.rollout_notice:
        return "waiting in a trial"
    return "behind another version"
