"""Getting started: from a machine with nothing on it to an agent that gets skills."""

from urllib.parse import urlsplit

from fastapi import Response

from app.access import DEFAULT_NAMESPACE
from app.evidence.usage.first_steps import FirstSteps, get_first_steps
from app.web.console.request import ConsoleRequest
from app.web.console.signed_in_route import CurrentRequest, console_router
from app.web.console.templating import EXAMPLE_NAMESPACE
from app.web.http.client_source import CLIENT_PATH
from app.web.http.prefix import path_prefix

_LOOPBACK = ("127.0.0.1", "::1", "localhost", None)

router = console_router()


@router.get("/start")
def show_start(console: CurrentRequest) -> Response:
    address = _address(console)
    return console.page(
        "start.html",
        steps=first_steps(console),
        address=address,
        client_url=address + CLIENT_PATH,
        home=_home(console),
    )


def first_steps(console: ConsoleRequest) -> FirstSteps:
    about = (console.registry, console.caller, console.namespace)
    return get_first_steps(*about, ignoring=EXAMPLE_NAMESPACE)


def _address(console: ConsoleRequest) -> str:
    """The registry as the visitor's machine reaches it.

    With no public URL set, a server in a container knows only its own loopback address.
    """
    settings, asked = console.registry.settings, console.request.url
    public = (settings.public_url or "").rstrip("/")
    if urlsplit(public).hostname in _LOOPBACK:
        return f"{asked.scheme}://{asked.netloc}{path_prefix(settings)}"
    return public


def _home(console: ConsoleRequest) -> str:
    """The namespace that the commands write to. Not every token reaches `default`."""
    names = console.namespaces()
    usual = names[0] if names and DEFAULT_NAMESPACE not in names else DEFAULT_NAMESPACE
    return console.namespace or usual
