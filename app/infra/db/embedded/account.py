"""Choosing a user for Postgres when the server runs as root, since Postgres refuses to."""

import grp
import os
import pwd
import stat
from dataclasses import dataclass
from pathlib import Path

from app.errors import SetupError

# systemd and useradd never assign these ids, and rootless containers can still use them.
_SPARE_IDS = range(60700, 61000)


@dataclass(frozen=True)
class Account:
    uid: int
    gid: int

    def take(self, folder: Path) -> None:
        """Become the owner of `folder` and all that is in it; the folder itself comes last."""
        try:
            for path in (*folder.rglob("*"), folder):
                os.chown(path, self.uid, self.gid, follow_symlinks=False)
        except OSError as error:
            raise SetupError(
                f"Postgres cannot run as root, and {folder} cannot be given to another user "
                f"({error.strerror}). Run as an ordinary user, or set SKILLYARD_DATABASE_URL."
            ) from error


def is_root() -> bool:
    return os.geteuid() == 0


def private_account() -> Account:
    """An id that no user or group has.

    `nobody` would not do: other services run as that user too, and could signal Postgres or read
    its shared memory.
    """
    taken = {user.pw_uid for user in pwd.getpwall()} | {group.gr_gid for group in grp.getgrall()}
    spare = next(number for number in _SPARE_IDS if number not in taken)
    return Account(spare, spare)


def initdb_account() -> Account:
    """initdb needs a user that has a name, so it borrows an existing one while there is no data.

    It runs with a private group, so that user's other processes cannot trace it or enter its
    folder.
    """
    named = [user.pw_uid for user in pwd.getpwall() if user.pw_uid != 0]
    if not named:
        raise SetupError("Postgres cannot run as root, and there is no other user. Add one.")
    return Account(65534 if 65534 in named else named[0], private_account().gid)


def account_for(data: Path) -> Account:
    """The owner of the data. Data that root owns, as after a restore, is handed over first."""
    if data.stat().st_uid == 0:
        private_account().take(data)
    owner = data.stat()
    return Account(owner.st_uid, owner.st_gid)


def others_can_reach(folder: Path) -> bool:
    existing = (path for path in (folder, *folder.parents) if path.exists())
    return all(path.stat().st_mode & stat.S_IXOTH for path in existing)
