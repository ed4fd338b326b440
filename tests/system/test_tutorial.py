"""The tutorial's own commands work, in order, against a real server."""

import os
import re
import subprocess
import sysconfig
from pathlib import Path

from tests.support.server import ADMIN_TOKEN

TUTORIAL = Path(__file__).parents[2] / "docs/start/tutorial.md"
LESSON = "Retry-After can be a date instead of a number of seconds."
AFTER_STEP = "-- end of step --"


def test_the_tutorial_shares_a_skill_and_its_lesson_between_two_agents(server, tmp_path):
    page = TUTORIAL.read_text(encoding="utf-8")
    serve, *steps = re.findall(r"^```sh\n(.*?)^```$", page, flags=re.MULTILINE | re.DOTALL)

    # The real scripts would install a virtual environment and take port 8000. So the test's server
    # stands in for `scripts/serve`, and the installed client for `scripts/skillyard`.
    assert serve == "scripts/serve\n"
    (tmp_path / "scripts").mkdir()
    (tmp_path / "scripts/skillyard").symlink_to(Path(sysconfig.get_path("scripts"), "skillyard"))
    token_file = tmp_path / ".local/share/skillyard/admin-token"
    token_file.parent.mkdir(parents=True)
    token_file.write_text(ADMIN_TOKEN)
    environment = {name: value for name, value in os.environ.items() if "XDG_" not in name}
    environment |= {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "SKILLYARD_URL": server.url}

    script = f"echo '{AFTER_STEP}'\n".join(steps)
    shell = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )

    assert shell.returncode == 0, shell.stdout + shell.stderr
    *_, second_agent, first_agent = shell.stdout.split(AFTER_STEP)
    assert "Retry an HTTP API call" in second_agent  # Only the search prints the description.
    (pulled,) = tmp_path.glob("*/skills/retry-after-429/SKILL.md")
    assert "Stop after five tries." in pulled.read_text()
    assert first_agent.count(LESSON) == 2  # Once in the queue of notes, and once in the memory.
    (report,) = server.admin.items("/v1/skills/default/retry-after-429/experiences")
    assert (report["reporter"], report["status"]) == ("fixer", "approved")
    (episode,) = server.admin.items("/v1/episodes")
    assert (episode["id"], episode["success"]) == (report["episode"], True)
