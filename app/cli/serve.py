"""The long-running commands."""

import asyncio
import errno
import gc
import resource
import shlex
import signal
import socket
import sys
from collections.abc import Coroutine, Iterator
from contextlib import contextmanager, suppress
from typing import Annotated
from urllib.parse import quote_plus

import typer
import uvicorn

from app.access.operator import admin_token_path, ensure_first_admin
from app.access.people.groups import EXAMPLE_RULES, read_rules
from app.access.people.setup import check_sign_in_settings
from app.cli.allocator import share_arenas
from app.cli.demo import EXAMPLE_SEARCH, load_examples, load_fleet
from app.cli.startup import Stopped, open_registry
from app.errors import SetupError
from app.settings import Settings, load_settings
from app.skills import search_index
from app.skills.test_runs.running import require_sandbox
from app.web.http.graceful_stop import DrainingServer
from app.web.http.header_limit import BoundedProtocol
from app.web.main import create_app
from app.worker.runner import run_tests_worker, run_worker

SHUTDOWN_SECONDS = 10

_OPEN_FILES = 65_536


def serve(
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8000,
    demo: Annotated[bool, typer.Option("--demo", help="Load example skills and data.")] = False,
    with_worker: Annotated[
        bool, typer.Option("--worker/--no-worker", help="Run background jobs in this process.")
    ] = True,
) -> None:
    """Start the registry, with an embedded Postgres unless SKILLYARD_DATABASE_URL is set."""
    settings = load_settings()
    _allow_many_connections()
    # The port is bound first, so that a taken port is reported before any download starts.
    with _bind(host, port) as listener:
        url = (settings.public_url or _own_url(listener)).rstrip("/")
        settings = settings.model_copy(update={"public_url": url})
        check_sign_in_settings(settings)
        with suppress(Stopped), open_registry(settings) as registry:
            ensure_first_admin(registry)
            search_index.start(registry)
            if demo:
                load_examples(registry)
                load_fleet(registry)
            config = uvicorn.Config(
                create_app(registry, with_worker=with_worker),
                log_config=None,
                access_log=False,
                server_header=False,
                timeout_graceful_shutdown=SHUTDOWN_SECONDS,
                http=BoundedProtocol,
            )
            # Two servers can bind one port as long as neither listens, so listening can fail too.
            with _port_errors(host, port):
                # The objects made so far live as long as the process, so the garbage collector can
                # skip them.
                gc.freeze()
                listener.listen(config.backlog)
            # By default a thread that returns from the model or Postgres waits up to 5 ms for the
            # interpreter lock, which leaves a core idle.
            sys.setswitchinterval(0.0005)
            print(_greeting(settings, demo=demo), flush=True)
            DrainingServer(config).run(sockets=[listener])


def worker(
    skill_tests: Annotated[
        bool,
        typer.Option(
            "--skill-tests", help="Run only skills' tests. Other workers leave them to this one."
        ),
    ] = False,
) -> None:
    """Run background jobs only, beside servers that were started with --no-worker."""
    share_arenas()
    with suppress(Stopped), open_registry(load_settings()) as registry:
        if skill_tests:
            require_sandbox(registry.settings)
            work = run_tests_worker(registry)
        else:
            search_index.start(registry)
            work = run_worker(registry)
        print("The worker is running. Ctrl-C stops it.", flush=True)
        asyncio.run(_until_terminated(work))


async def _until_terminated(work: Coroutine[None, None, None]) -> None:
    # Exiting inside the signal handler would cancel running jobs too. Cancelling only this task
    # lets the worker finish them.
    task = asyncio.create_task(work)
    asyncio.get_running_loop().add_signal_handler(signal.SIGTERM, task.cancel)
    with suppress(asyncio.CancelledError):
        await task


def _allow_many_connections() -> None:
    """Raises the limit on open files, since an installer connects once for each skill of a feed."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (max(soft, min(hard, _OPEN_FILES)), hard))


def _bind(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    # Naming the protocol makes asyncio turn off Nagle's delay on accepted connections.
    listener = socket.socket(family, socket.SOCK_STREAM, socket.IPPROTO_TCP)
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
    with _port_errors(host, port):
        listener.bind((host, port))
    return listener


@contextmanager
def _port_errors(host: str, port: int) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise SetupError(
                f"Port {port} is taken. Stop what is using it, or choose another with --port."
            ) from None
        raise SetupError(
            f"Cannot listen on {host}:{port} ({error.strerror}). Choose another --host or --port."
        ) from None


def _own_url(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _sign_on_advice(settings: Settings) -> str:
    if not settings.oidc_issuer or read_rules(settings):
        return ""
    return (
        "Single sign-on lets nobody in yet. Give your provider's groups roles, and restart:\n"
        f"  export SKILLYARD_OIDC_GROUPS='{EXAMPLE_RULES}'\n\n"
    )


def _greeting(settings: Settings, *, demo: bool) -> str:
    token_file = admin_token_path(settings)
    if settings.admin_token:
        where, token = "the value of SKILLYARD_ADMIN_TOKEN", "$SKILLYARD_ADMIN_TOKEN"
    elif token_file.exists():
        where, token = str(token_file), f"$(cat {shlex.quote(str(token_file))})"
    else:
        where, token = "make one with `skillyard-server admin-token`", "$SKILLYARD_TOKEN"
    search = shlex.quote(f"{settings.public_url}/v1/search?q={quote_plus(EXAMPLE_SEARCH)}")
    hint = "" if demo else " (start with --demo for skills to find)"
    return (
        f"\nSkillyard is running at {settings.public_url}\n"
        f"Admin token: {where}\n"
        f"Sign in with it at {settings.public_url}/console\n\n"
        f"{_sign_on_advice(settings)}"
        f"Try a search{hint}:\n"
        f'  curl -H "Authorization: Bearer {token}" {search}\n\n'
        "Ctrl-C stops it."
    )
