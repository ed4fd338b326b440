"""Getting a person's token by having them confirm a code in a browser, and giving it back."""

import os
import socket
import sys
import threading
import time
import webbrowser

from skillyard import errors
from skillyard.cli.output import note, warn
from skillyard.cli.shared import connect

POLL_SECONDS = 2.0


def token_from_browser(url: str) -> str | None:
    """None if the registry has no single sign-on."""
    with connect(url, token="") as client:
        try:
            login = client.start_login(socket.gethostname()[:100] or "unnamed")
        except errors.NotFound:
            return None
        note(f"Open this in a browser, on any machine:\n\n  {login.url}\n")
        note(f"Type the code {login.code} there, and approve. Waiting...")
        note("To use a token instead, press Ctrl-C and add `--token-file -`.")
        # The reply could name any address, so only a page of this registry is opened unasked.
        if _has_desktop() and login.url.startswith(f"{url}/"):
            # Some browsers keep `open` waiting until they exit.
            threading.Thread(target=webbrowser.open, args=[login.url], daemon=True).start()
        # The registry ends the wait with an error once the code expires.
        while (issued := client.collect_login(login).token) is None:
            time.sleep(POLL_SECONDS)
    return issued.token


def revoke_login(url: str, token: str) -> bool:
    """Returns whether the token has ended."""
    try:
        with connect(url, token) as client:
            client.log_out()
    except errors.SkillyardError as error:
        # A paused token has not ended: it works again once the registry's settings allow it.
        if isinstance(error, errors.Unauthenticated) and error.code != "token_paused":
            return True
        warn(f"The earlier token stays valid until it expires or is revoked. {error.detail}")
        return False
    return True


def _has_desktop() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    if not sys.stderr.isatty() or "SSH_CONNECTION" in os.environ:
        return False
    return sys.platform in ("darwin", "win32") or bool(
        {"DISPLAY", "WAYLAND_DISPLAY"} & {*os.environ}
    )
