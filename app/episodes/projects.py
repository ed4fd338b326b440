"""A project's name, from whatever an agent knows of its repository."""

import re

_LOCAL_PATH = re.compile(r"file:|[/~]|\.\.?/|[a-z]:/", re.IGNORECASE)
_HOME_FOLDER = re.compile(r"(?:^|/)(?:(?:home|Users)/[^/]+|root|~[^/]*)$")
_SCHEME = re.compile(r"^[a-z][a-z0-9+.-]*://", re.IGNORECASE)
# In a URL a port follows the colon, and in git's short form for SSH the path does.
_AFTER_HOST = re.compile(r"^([^/:]+):(?:\d+(?=/|$))?/*")
_HOME_IN_REMOTE = re.compile(r"^([^/]+/)?(?:(?:home|Users)/[^/]+|~)/(?=.)")


def project_name(given: str) -> str | None:
    """`host/owner/name` for a remote, and the folder's name for a local path.

    It holds no credentials and no home folder, so all clones of one repository share it.
    """
    text = given.strip().replace("\\", "/").rstrip("/")
    if _LOCAL_PATH.match(text):
        folder = text.removesuffix("/.git")
        name = "" if _HOME_FOLDER.search(folder) else folder.rpartition("/")[2]
        return name.removesuffix(".git") or None
    # A password may hold any character, so all up to the last @ goes.
    address = _SCHEME.sub("", text).rpartition("@")[2]
    address = _AFTER_HOST.sub(lambda host: f"{host[1].lower()}/", re.split("[?#]", address)[0])
    return _HOME_IN_REMOTE.sub(r"\1", address).rstrip("/").removesuffix(".git") or None


def is_same_project(ours: str, theirs: str) -> bool:
    """Compares only the last name if either project has no remote.

    A coding session without a remote is known by its folder, which is usually named after the
    repository.
    """
    ours, theirs = ours.casefold(), theirs.casefold()
    if "/" in ours and "/" in theirs:
        return ours == theirs
    return ours.rpartition("/")[2] == theirs.rpartition("/")[2]
