"""What the registry's answer to one item means for the report."""

from http import HTTPStatus

from skillyard._importing.journal import Outcome
from skillyard._sources.items import Item, Refusal
from skillyard.errors import Conflict, InvalidInput, NotFound, SkillyardError
from skillyard.models import Published

_UNSERVED = "will_not_be_served"


def outcome_of(key: str, item: Item, published: Published) -> Outcome:
    holds = {hold.code for hold in published.holds}
    flags = {found.rule for found in published.findings if found.blocking}
    flags |= holds & {"follows_refusal", "buries_revision"}
    if published.adds_hooks_or_servers:
        flags.add("hooks_or_servers")
    return Outcome(
        key=key,
        source=item.source,
        namespace=published.namespace,
        name=published.name,
        version=published.version,
        status=published.status,
        repairs=sorted({warning.code for warning in published.warnings} - {_UNSERVED}),
        flags=sorted(flags),
        widens="widens_permissions" in holds,
        unserved=next((one.message for one in published.warnings if one.code == _UNSERVED), None),
    )


def refusal_of(source: str, namespace: str | None, error: SkillyardError | OSError) -> Refusal:
    """An error that every item would meet, such as a bad token, is raised to stop the import."""
    if isinstance(error, OSError):
        return Refusal(source, "unreadable_file", str(error))
    if concerns_one_item(error) or (isinstance(error, NotFound) and namespace is not None):
        return Refusal(source, error.code, error.detail)
    raise error


def concerns_one_item(error: SkillyardError) -> bool:
    return (
        isinstance(error, InvalidInput | Conflict)
        or error.code == "episode_not_yours"
        or error.status == HTTPStatus.INTERNAL_SERVER_ERROR
    )
