import re
from dataclasses import asdict
from typing import Annotated
from urllib.parse import urlsplit

import typer

from skillyard._agents import AGENTS, Connection
from skillyard._local.login import resolve_url
from skillyard._quick_http import LOOPBACK
from skillyard.cli.output import note, print_json, say, warn
from skillyard.cli.shared import InProject, Json

_VARIABLE = re.compile(r"[A-Z_][A-Z0-9_]*")


def connect(
    agent: Annotated[str, typer.Argument(metavar="AGENT", help=", ".join(AGENTS))],
    project: InProject = False,
    url: Annotated[
        str | None, typer.Option(help="The registry as the agent reaches it; otherwise yours.")
    ] = None,
    token_env: Annotated[
        str, typer.Option(metavar="NAME", help="The variable in which the agent finds its token.")
    ] = "SKILLYARD_TOKEN",
    as_json: Json = False,
) -> None:
    """Print an agent's MCP configuration. It holds no token, and nothing is written or sent."""
    mcp_url = f"{resolve_url(url)}/mcp"
    if agent not in AGENTS:
        raise typer.BadParameter(
            f"choose {', '.join(AGENTS)}. Any other MCP client needs the URL {mcp_url} "
            "(streamable HTTP) and the header `Authorization: Bearer TOKEN`."
        )
    if not _VARIABLE.fullmatch(token_env):
        # The value may be the token itself, so the message does not quote it.
        raise typer.BadParameter("--token-env takes a variable's name, such as SKILLYARD_TOKEN.")
    address = urlsplit(mcp_url)
    if address.scheme == "http" and address.hostname not in LOOPBACK:
        warn("This URL is plain HTTP, so the token would cross the network unencrypted.")

    known = AGENTS[agent]
    setup = known.setup(Connection(mcp_url, token_env, project))
    if as_json:
        where = {"url": mcp_url, "skills_folder": known.skills_folder(project=project)}
        print_json({"agent": agent, "token_env": token_env, **where, **asdict(setup)})
        return
    note(f"1. Add this to {setup.file}:\n")
    say(setup.config)
    if setup.command:
        note(f"\n   Or let {known.title} add it:\n   {setup.command}")
    note(f"\n2. Start {known.title} with a token of its own in {token_env}. An admin makes one:")
    note(f"   skillyard token create {agent} --role agent")
    note("\n3. Teach it to search before a task and report after it, with the example skill:")
    note(f"   skillyard sync {agent} use-skillyard{' --project' * project}")
    note("   If the registry lacks it, a reviewer publishes examples/skills/use-skillyard first.")
