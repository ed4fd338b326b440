"""The review gate: the reasons for which a new version has to wait for a person."""

from dataclasses import dataclass

from app.infra.db.tables import ReviewMode, Status, TestsState
from app.text import counted
from app.wire import Message

WIDENS_PERMISSIONS = Message(
    code="widens_permissions",
    message="It adds or changes what agents run unasked: hooks, servers, plugins, nested skills, "
    "allowed tools, inline shell, or the files that those run.",
)
NOT_MAINTAINER = Message(
    code="not_maintainer", message="Its author is neither a maintainer of the skill nor a reviewer."
)
BASE_QUARANTINED = Message(
    code="base_quarantined",
    message="Agents can get it already, but it was built from a version that has since been "
    "quarantined. Approve it if it is free of the cause, or reject it.",
)
BURIES_REVISION = Message(
    code="buries_revision",
    message="It comes from a repository that lacks a change which was approved in the registry. "
    "Serving it undoes that change.",
)
ROUTING_PENDING = Message(
    code="routing_pending",
    message="Its words are close to prompts in other skills' evals. A job is checking that it "
    "takes none of them, and then approves it unless something else holds it.",
)
TAKES_PROMPTS = Message(
    code="takes_prompts",
    message="Search would give it in place of another skill, for prompts in that skill's evals. "
    "`skillyard evals` lists them.",
)
EVAL_REQUIRED = Message(
    code="eval_required",
    message="This namespace requires an eval with enough cases that shows no regression, and "
    "none that shows one. `skillyard eval` runs it.",
)
HELD_EARLIER = Message(
    code="held_earlier", message="What held it has ended since, and a reviewer still decides."
)


@dataclass(frozen=True)
class Circumstances:
    review: ReviewMode
    blocking_findings: int
    tests: TestsState
    widens_permissions: bool
    author_is_trusted: bool
    buries_revision: bool
    refusal: Status | None
    is_proposal: bool
    is_retired: bool
    unavailable_callees: int
    is_unreviewed: bool
    base_was_quarantined: bool
    may_take_prompts: bool
    takes_prompts: bool
    lacks_eval: bool


def reasons_to_hold(case: Circumstances) -> list[Message]:
    """Empty when the version may be approved with nobody looking at it."""
    reasons = [
        (
            case.is_unreviewed and not case.base_was_quarantined,
            "approved_unseen",
            "Agents can get it already: no reviewer's approval covers all that it starts. "
            "Approve it to keep it, or reject it.",
        ),
        (case.base_was_quarantined, BASE_QUARANTINED.code, BASE_QUARANTINED.message),
        (
            case.blocking_findings > 0,
            "blocking_finding",
            f"The checks made {counted(case.blocking_findings, 'blocking finding')}.",
        ),
        (
            case.tests not in ("none", "passed"),
            "tests_not_passed",
            f"It carries tests, and their state is {case.tests}.",
        ),
        (case.lacks_eval, EVAL_REQUIRED.code, EVAL_REQUIRED.message),
        (case.takes_prompts, TAKES_PROMPTS.code, TAKES_PROMPTS.message),
        (
            case.may_take_prompts and case.review == "auto",
            ROUTING_PENDING.code,
            ROUTING_PENDING.message,
        ),
        (case.widens_permissions, WIDENS_PERMISSIONS.code, WIDENS_PERMISSIONS.message),
        (not case.author_is_trusted, NOT_MAINTAINER.code, NOT_MAINTAINER.message),
        (case.buries_revision, BURIES_REVISION.code, BURIES_REVISION.message),
        (
            case.refusal is not None,
            "follows_refusal",
            f"It follows or repeats a version that was {case.refusal}.",
        ),
        (
            case.is_proposal,
            "proposed_change",
            "It is a proposed change, on which a reviewer always decides.",
        ),
        (
            case.is_retired,
            "skill_retired",
            "The skill is retired, and serves nothing until a reviewer reinstates it.",
        ),
        (
            case.unavailable_callees > 0,
            "callee_not_approved",
            f"It calls {counted(case.unavailable_callees, 'unapproved version')}.",
        ),
        (
            case.review == "manual",
            "manual_review",
            "A reviewer decides on every version in this namespace.",
        ),
    ]
    return [Message(code=code, message=message) for applies, code, message in reasons if applies]
