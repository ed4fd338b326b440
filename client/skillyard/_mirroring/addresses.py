"""Git's addresses: telling one from a folder, and naming its repository without its credentials."""

import os
import re
from pathlib import Path
from urllib.parse import unquote

_SCHEME = re.compile(r"(?:[A-Za-z][\w+.-]*::)?[A-Za-z][\w+.-]*://")
# As in git@host:team/skills. One letter before the colon is a drive.
_SSH_SHORTHAND = re.compile(r"[^/\\:]{2,}:")
# A password may hold a slash or an @ that nobody escaped, so this reaches to the last @.
_CREDENTIALS = re.compile(r".*[^/]@", re.DOTALL)
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^/:]*)(?::\d+(?=/|$))?:?")


def is_url(text: str) -> bool:
    return bool(_SCHEME.match(text) or _SSH_SHORTHAND.match(text)) and not os.path.lexists(text)


def local_path(address: str) -> Path | None:
    if address.startswith("file://"):
        return Path(unquote("/" + address.removeprefix("file://").partition("/")[2]))
    return None if is_url(address) else Path(address)


def repository_name(address: str) -> str:
    """Equal for every way to reach one repository: any protocol, port, user or letter case."""
    rest = re.split("[?#]", _CREDENTIALS.sub("", _SCHEME.sub("", address, count=1), count=1))[0]
    authority = _HOST_AND_PORT.match(rest)
    assert authority
    parts = [re.sub(r"[\[\]]", "", authority[1]).replace(":", "-"), rest[authority.end() :]]
    name = "/".join(filter(None, "/".join(parts).split("/")))
    return unquote(name).lower().removesuffix(".git")


def without_secrets(text: str, address: str) -> str:
    """Git quotes an address in its errors, and hides the credentials only of a well-formed one."""
    rest = _SCHEME.sub("", address, count=1)
    credentials = found[0][:-1] if (found := _CREDENTIALS.match(rest)) else ""
    secrets = {credentials, *credentials.split(":", 1), rest.partition("?")[2]}
    secrets |= {*re.split("[/@:]", credentials), *map(unquote, secrets)}
    for secret in sorted(secrets - {"", "git"}, key=len, reverse=True):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
    return text
