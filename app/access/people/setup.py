"""What the server does about sign-in as it starts. None of it needs the provider."""

from sqlalchemy import select

from app.access.people.groups import read_rules
from app.access.people.holdings import apply_groups, standing_token
from app.errors import SetupError
from app.infra.db.tables import Person
from app.infra.registry import Registry
from app.settings import Settings, is_private_channel

_REQUIRED = ("oidc_issuer", "oidc_client_id", "oidc_client_secret")


def check_sign_in_settings(settings: Settings) -> None:
    if not any(getattr(settings, name) for name in (*_REQUIRED, "oidc_groups")):
        return
    if missing := [name.upper() for name in _REQUIRED if not getattr(settings, name)]:
        raise SetupError(
            f"Single sign-on also needs {' and '.join(f'SKILLYARD_{name}' for name in missing)}. "
            "Set what is missing, or unset every SKILLYARD_OIDC_ variable."
        )
    for name in ("oidc_issuer", "public_url"):
        if not is_private_channel(getattr(settings, name)):
            raise SetupError(
                f"Single sign-on needs HTTPS, except on loopback. Set SKILLYARD_{name.upper()} "
                "to an https URL."
            )
    read_rules(settings)


def apply_group_rules(registry: Registry) -> None:
    """The rules may have changed since the last start, so everyone's rights are worked out anew."""
    if not registry.settings.oidc_issuer:
        return
    with registry.db.transaction() as session:
        people = (
            select(Person).order_by(Person.principal_id).with_for_update(of=Person, key_share=True)
        )
        for person in session.scalars(people).all():
            # Only a sign-in gives rights to someone who has none.
            if standing_token(session, person):
                apply_groups(session, registry.settings, person)
