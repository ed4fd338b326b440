"""The audit log's actions in plain words, for showing events and for finding them."""

import re

ACTIONS = {
    "version.publish": "Published a version",
    "version.approve": "Approved a version",
    "version.reject": "Rejected a version",
    "version.reopen": "Reopened a rejected version",
    "version.hold": "Held a version for review again",
    "version.yank": "Yanked a version",
    "version.quarantine": "Quarantined a version",
    "version.restore": "Restored a version",
    "version.pin": "Pinned or rolled back to a version",
    "version.unpin": "Unpinned a version",
    "version.promote": "Promoted a candidate",
    "version.set_aside": "Set a candidate aside",
    "version.purge": "Purged a version",
    "version.test": "Ran a version's tests",
    "version.retest": "Queued a version's tests again",
    "skill.retire": "Retired a skill",
    "skill.merge": "Merged a skill into another",
    "skill.reinstate": "Reinstated a skill",
    "skill.rename": "Renamed a skill",
    "skill.follow": "Began to mirror a skill",
    "maintainer.add": "Added a maintainer",
    "maintainer.remove": "Removed a maintainer",
    "similar.dismiss": "Dismissed a likeness between skills",
    "proposal.accept": "Accepted a proposal",
    "proposal.dismiss": "Dismissed a proposal",
    "trial.alert": "Raised a trial's alert",
    "trial.dismiss": "Dismissed a trial's alert",
    "trial.restart": "Restarted a trial",
    "trial.end": "Ended a trial",
    "eval.finish": "Finished an eval",
    "eval.add_case": "Added an eval case",
    "eval.remove_case": "Removed an eval case",
    "experience.approve": "Approved a note",
    "experience.hide": "Hid a report",
    "experience.restore": "Restored a report",
    "experience.erase": "Erased a report",
    "lesson.hide": "Hid a lesson",
    "episode.delete": "Deleted an episode",
    "episode.expire": "Deleted episodes past their retention",
    "episode.handover": "Handed an episode over",
    "tasks.add": "Added tasks",
    "tasks.delete": "Deleted tasks",
    "tasks.expire": "Deleted tasks past their retention",
    "induction.start": "Started an induction",
    "brief.claim": "Claimed a draft to write up",
    "namespace.create": "Created a namespace",
    "namespace.change": "Changed a namespace's settings",
    "token.create": "Created a token",
    "token.revoke": "Revoked a token",
    "session.open": "Signed in to the console",
    "person.disable": "Disabled a person",
    "person.enable": "Enabled a person",
    "login.approve": "Approved a machine's login",
    "login.deny": "Denied a machine's login",
    "feed.create": "Created a feed",
    "feed.revoke": "Revoked a feed",
    "webhook.create": "Created a webhook",
    "webhook.retry": "Retried a webhook",
    "webhook.delete": "Deleted a webhook",
    "job.retry": "Retried a failed job",
    "index.change_model": "Changed the embedding model",
}
# Without these endings, "approvals" and "rejection" are the start of a word above.
_ENDING = re.compile(r"(?<=\w{4})(?:als?|ions?|ing|ed|s)$")


def actions_starting(prefix: str) -> list[str]:
    """`prefix` itself is among them, since an old event may have an action that is now unknown."""
    return [prefix, *(action for action in ACTIONS if prefix and action.startswith(prefix))]


def actions_about(word: str) -> list[str]:
    start = re.compile(r"(?<![a-z])" + re.escape(_ENDING.sub("", word.lower())))
    return [action for action, told in ACTIONS.items() if start.search(f"{action} {told.lower()}")]
