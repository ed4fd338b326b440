"""The tutorial's own commands work, in order, against a real server."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from tests.client.logs import Claude, write_log
from tests.support.server import ADMIN_TOKEN

TUTORIAL = Path(__file__).parents[2] / "docs/start/tutorial.md"
AFTER_STEP = "-- end of step --"
# Stands in for Claude Code. In an eval it answers with the skills in its folder, and otherwise with
# what the installed prompt hook gives it.
CLAUDE = """
import json, subprocess, sys
from pathlib import Path

if "stream-json" in sys.argv:
    skills = "".join(path.read_text() for path in Path(".claude").rglob("SKILL.md"))
    print(json.dumps({"type": "result", "result": skills or "No idea.", "total_cost_usd": 0.01}))
else:
    hooks = json.loads((Path.home() / ".claude/settings.json").read_text())["hooks"]
    event = {"session_id": "live", "cwd": str(Path.cwd()), "prompt": sys.argv[-1]}
    command = hooks["UserPromptSubmit"][0]["hooks"][0]["command"]
    subprocess.run(command, shell=True, input=json.dumps(event), text=True)
"""


def make_home(home):
    # The real scripts would install a virtual environment and take port 8000. So the test's server
    # stands in for `scripts/serve`, and the installed client for `scripts/skillyard`.
    (home / "scripts").mkdir()
    (home / "scripts/skillyard").symlink_to(Path(sysconfig.get_path("scripts"), "skillyard"))
    (home / "scripts/claude").write_text(f"#!{sys.executable}{CLAUDE}")
    (home / "scripts/claude").chmod(0o755)
    (home / ".gitconfig").write_text("[user]\nname = Test\nemail = test@example.test\n")
    token_file = home / ".local/share/skillyard/admin-token"
    token_file.parent.mkdir(parents=True)
    token_file.write_text(ADMIN_TOKEN)
    for page in ("cart", "invoice", "wishlist"):
        log = Claude(page).user(f"Fix the {page}").call("Edit", {"file_path": f"{page}.ts"})
        log.bash("pnpm run format").bash("pnpm run lint").bash("pnpm run test:unit")
        write_log(home / f".claude/projects/shop/{page}.jsonl", log.rows)


def test_the_tutorial_leads_from_a_repository_to_measured_skills(start_server, tmp_path):
    server = start_server(with_worker=True)
    page = TUTORIAL.read_text(encoding="utf-8")
    serve, *steps = re.findall(r"^```sh\n(.*?)^```$", page, flags=re.MULTILINE | re.DOTALL)
    assert serve == "scripts/serve\n"
    make_home(tmp_path)
    foreign = ("XDG_", "CLAUDE_", "GIT_")
    environment = {name: os.environ[name] for name in os.environ if not name.startswith(foreign)}
    environment |= {"HOME": str(tmp_path), "TMPDIR": str(tmp_path), "SKILLYARD_URL": server.url}

    script = f"echo '{AFTER_STEP}'\n".join(steps)
    shell = subprocess.run(
        ["sh", "-ec", script], cwd=tmp_path, env=environment, capture_output=True, text=True
    )

    assert shell.returncode == 0, shell.stdout + shell.stderr
    _, mirrored, reviewed, connected, induced, measured = shell.stdout.split(AFTER_STEP)
    assert "1 added" in mirrored
    assert "100% against 0%" in reviewed
    assert "Stop after five tries." in connected
    assert re.search(r"default/retry-after-429 +1 ", connected)
    assert "check-change-in-shop@1" in induced
    assert "No episode has been compared yet" in measured

    # A mirror advises retiring the strays of earlier imports. An induced skill is not one.
    server.admin.decide(server.admin.items("/v1/reviews")[0])
    (repository,) = tmp_path.glob("*/.git")
    again = [tmp_path / "scripts/skillyard", "import", repository.parent, "--mirror"]
    told = subprocess.check_output(again, env=environment, text=True)
    assert "1 unchanged" in told
    assert "check-change-in-shop" not in told
