"""Mining made-up runs, and reading the drafts."""

from app.episodes.steps import Step
from app.learning.induction.mining.moves import read_episode
from app.learning.induction.mining.pipeline import induce_library


def induce(runs, kind="workflow", precedent=None):
    read = [
        read_episode(id, run["task"], run.get("success", True), [Step(**s) for s in run["steps"]])
        for id, run in enumerate(runs)
    ]
    return [draft for draft in induce_library(read, 200, precedent) if draft.kind == kind]


def procedure(draft):
    return draft.body.splitlines()[0].removeprefix("Procedure: ")


def commands(task, *actions, **fields):
    return {"task": task, "steps": [{"action": action} for action in actions], **fields}
