"""Checking the settings of single sign-on, which does not need the provider."""

from app.access.people.groups import read_rules
from app.errors import SetupError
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
