"""What the registry's answer to one item means for the report."""

from http import HTTPStatus

from skillyard._importing.journal import Outcome
from skillyard._sources.items import Item, Refusal
from skillyard.errors import Conflict, InvalidInput, NotFound, SkillyardError
from skillyard.models import Published


def outcome_of(key: str, item: Item, published: Published) -> Outcome:
    holds = {hold.code for hold in published.holds}
    flags = {found.rule for found in published.findings if found.blocking}
    flags |= holds & {"follows_refusal"}
    if published.adds_hooks_or_servers:
        flags.add("hooks_or_servers")
    return Outcome(
        key=key,
        source=item.source,
        namespace=published.namespace,
        name=published.name,
        version=published.version,
        status=published.status,
        repairs=sorted({warning.code for warning in published.warnings}),
        flags=sorted(flags),
        widens="widens_permissions" in holds,
    )


def refusal_of(source: str, namespace: str | None, error: SkillyardError | OSError) -> Refusal:
    """An error that every item would meet, such as a bad token, is raised to stop the import."""
    if isinstance(error, OSError):
        return Refusal(source, "unreadable_file", str(error))
    names_missing_namespace = isinstance(error, NotFound) and namespace is not None
    not_ours = error.code == "episode_not_yours"
    if (
        isinstance(error, InvalidInput | Conflict)
        or names_missing_namespace
        or not_ours
        or error.status == HTTPStatus.INTERNAL_SERVER_ERROR
    ):
        return Refusal(source, error.code, error.detail)
    raise error
