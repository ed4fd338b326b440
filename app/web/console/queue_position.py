"""Going from one version of the review queue to the next, in the order that the reviewer chose."""

from app.skills.lookup import SkillPath
from app.skills.review_queue import QueueQuery, next_pending
from app.web.console.request import ConsoleRequest, version_path


def chosen_queue(console: ConsoleRequest) -> QueueQuery:
    """The order and the namespace travel from page to page in the address."""
    order = console.query.get("order") or "riskiest"
    return console.paging(QueueQuery, namespace=console.namespace, order=order)


def next_in_queue(console: ConsoleRequest, skill: SkillPath, number: int) -> str:
    """The page of the version after this one, or the queue's own page after the last."""
    found = next_pending(console.registry, console.caller, chosen_queue(console), skill, number)
    path = version_path(found) if found else "/review"
    return console.url(path, **console.queue_filters).removeprefix(console.base)
