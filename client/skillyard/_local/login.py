"""Which registry to talk to, and with which token."""

import json
import os
import re
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from urllib.parse import urlsplit

from skillyard._local.storage import logins_path, write_private
from skillyard.errors import InvalidInput

DEFAULT_URL = "http://127.0.0.1:8000"
_TOKEN = re.compile(r"[ -~]+")


@dataclass
class Logins:
    """A token is stored under its registry's URL, and so is never sent to another."""

    url: str | None = None
    tokens: dict[str, str] = field(default_factory=dict)
    # The registries whose token is from a login through the browser, and so is this machine's own.
    from_browser: list[str] = field(default_factory=list)

    def save(self) -> None:
        write_private(logins_path(), json.dumps(asdict(self), indent=2) + "\n")


def load_logins() -> Logins:
    try:
        content = logins_path().read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return Logins()
    with suppress(TypeError, ValueError):
        match saved := json.loads(content):
            case {"url": str() | None as url, "tokens": dict(tokens)}:
                own = [key for key in tokens if key in saved.get("from_browser", ())]
                return Logins(url, {key: str(token) for key, token in tokens.items()}, own)
    raise InvalidInput(
        "invalid_credentials_file", f"{logins_path()} is damaged. Delete it and log in again."
    )


def resolve_url(url: str | None = None) -> str:
    return _check_url(url or os.environ.get("SKILLYARD_URL") or load_logins().url or DEFAULT_URL)


def resolve_login(url: str | None, token: str | None) -> tuple[str, str | None]:
    url = resolve_url(url)
    if token is None:
        token = os.environ.get("SKILLYARD_TOKEN") or load_logins().tokens.get(url, "")
    token = token.strip()
    if token and not _TOKEN.fullmatch(token):
        raise InvalidInput(
            "malformed_token", "The token has characters that no token has. Copy it again."
        )
    return url, token or None


def _check_url(url: str) -> str:
    with suppress(ValueError):
        parts = urlsplit(url.strip())
        is_plain = not (parts.query or parts.fragment or "@" in parts.netloc)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and is_plain:
            parts.hostname.encode("idna")
            return f"{parts.scheme}://{parts.netloc.lower()}{parts.path.rstrip('/')}"
    # The URL may hold a password, or be a misplaced token, so the message does not quote it.
    raise InvalidInput(
        "invalid_url",
        f"The registry's URL should look like {DEFAULT_URL} or https://example.com/skillyard, "
        "with no user name or query. Check it, and SKILLYARD_URL.",
    )
