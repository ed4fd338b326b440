"""`skillyard-server serve` as an operator meets it: real processes and real signals."""

import os
import re
import signal
import socket
import stat
import subprocess
import sys
import time
from contextlib import closing
from http.client import HTTPConnection
from pathlib import Path
from urllib.parse import urlsplit

import psutil
import psycopg
import pytest
from huggingface_hub.constants import HF_HUB_CACHE
from skills_ref import validate

from app.settings import Settings
from tests.support.server import ADMIN_TOKEN, User, wait_until

pytestmark = pytest.mark.database  # These tests start a Postgres of their own.

COMMAND = Path(sys.executable).with_name("skillyard-server")
EXAMPLES = sorted((Path(__file__).parents[2] / "examples/skills").iterdir())
DEAD_PROXY = "http://127.0.0.1:1"
OFFLINE = {"HTTPS_PROXY": DEAD_PROXY, "https_proxy": DEAD_PROXY, "NO_PROXY": "", "no_proxy": ""}


class Operator:
    def __init__(self, folder):
        self.data_dir = folder / "my data"
        self.pid_file = self.data_dir / "postgres/data/postmaster.pid"
        self.output = folder / "output"
        self.processes = []

    def start(self, *arguments, **variables):
        with self.output.open("w") as output:
            process = subprocess.Popen(
                [COMMAND, *arguments],
                env=os.environ | {"SKILLYARD_DATA_DIR": str(self.data_dir)} | variables,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )
        self.processes.append(process)
        return process

    def run(self, *arguments, **variables):
        return self.start(*arguments, **variables).wait(120), self.output.read_text()

    def serve(self, *arguments, **variables):
        process = self.start("serve", "--port", "0", *arguments, **variables)

        def announced():
            assert process.poll() is None, self.output.read_text()
            return re.search(r"running at (\S+).*Ctrl-C", self.output.read_text(), re.DOTALL)

        return process, wait_until(announced, timeout=300)[1]

    def messages(self):
        """All that it printed, but for the log's line for each request."""
        lines = self.output.read_text().splitlines(keepends=True)
        return "".join(line for line in lines if '"app.requests"' not in line)

    def admin(self, url):
        return User(url, (self.data_dir / "admin-token").read_text().strip())


@pytest.fixture
def operator(tmp_path):
    operator = Operator(tmp_path)
    yield operator
    for process in operator.processes:
        process.terminate()
        process.wait(60)


def press_ctrl_c(process):
    os.killpg(process.pid, signal.SIGINT)
    return process.wait(60)


def has_ended(process):
    """A sandbox that was cut short is an orphan, which init may take a moment to collect."""
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_first_start_then_ctrl_c_then_a_start_with_no_network(operator):
    process, url = operator.serve("--demo")
    token_file = operator.data_dir / "admin-token"
    assert stat.S_IMODE(token_file.stat().st_mode) == 0o600
    with operator.admin(url) as admin:
        served = admin.items("/v1/skills", namespace="default")
        assert sorted(skill["name"] for skill in served) == [folder.name for folder in EXAMPLES]
        found = admin.search("my git rebase stopped with conflicts")
        assert found[0]["name"] == "resolve-rebase-conflicts"
    family = psutil.Process(process.pid).children(recursive=True)
    assert press_ctrl_c(process) == 0
    assert family
    wait_until(lambda: all(map(has_ended, family)), timeout=5)
    printed = operator.output.read_text()
    assert str(token_file) in printed
    assert admin.token not in printed
    assert operator.messages().endswith("Ctrl-C stops it.\n")

    process, url = operator.serve("--demo", **OFFLINE)
    with operator.admin(url) as admin:
        assert admin.items("/v1/skills", namespace="default") == served
    process.terminate()
    assert process.wait(60) == 0
    assert not operator.pid_file.exists()


def test_a_start_after_kill_9_recovers_and_commands_share_its_database(operator):
    process, url = operator.serve()
    with operator.admin(url) as admin:
        admin.serve("survivor")
    process.kill()
    process.wait()

    process, url = operator.serve()
    status, token = operator.run("admin-token")
    assert status == 0
    with User(url, token.strip()) as admin:
        assert admin.read("/v1/skills/default/survivor")["status"] == "approved"
    assert press_ctrl_c(process) == 0
    assert not operator.pid_file.exists()


def test_an_outside_database_replaces_the_embedded_one(operator, create_database):
    with create_database() as (_, database_url):
        process, url = operator.serve(
            SKILLYARD_DATABASE_URL=database_url, SKILLYARD_ADMIN_TOKEN=ADMIN_TOKEN
        )
        with User(url, ADMIN_TOKEN) as admin:
            assert admin.serve("outside")["status"] == "approved"
        assert press_ctrl_c(process) == 0
    assert not operator.data_dir.exists()


@pytest.mark.parametrize("signals", [[signal.SIGHUP], [signal.SIGTERM, signal.SIGINT]])
def test_a_closed_terminal_or_an_impatient_operator_gets_no_traceback(
    operator, database_url, signals
):
    process, url = operator.serve(SKILLYARD_DATABASE_URL=database_url)
    with operator.admin(url) as admin, closing(HTTPConnection(urlsplit(url).netloc)) as slow:
        headers = {"Authorization": f"Bearer {admin.token}", "Content-Length": "9"}
        if is_impatient := signal.SIGINT in signals:
            slow.request("POST", "/v1/search", headers=headers)
        admin.read("/readyz")
        for number in signals:
            process.send_signal(number)
            time.sleep(0.02)
        if is_impatient:
            cut_off = slow.getresponse()
            assert (cut_off.status, cut_off.headers["retry-after"]) == (503, "1")
    assert process.wait(60) == 0
    assert operator.messages().endswith("Ctrl-C stops it.\n")


def test_a_request_that_waits_for_a_lock_does_not_keep_the_server_alive(operator, database_url):
    process, url = operator.serve(SKILLYARD_DATABASE_URL=database_url)
    with (
        operator.admin(url) as admin,
        psycopg.connect(database_url) as connection,
        closing(HTTPConnection(urlsplit(url).netloc)) as waiting,
    ):
        connection.execute("LOCK TABLE feeds")
        waiting.request("GET", "/v1/feeds", headers={"Authorization": f"Bearer {admin.token}"})
        waiters = "SELECT FROM pg_locks WHERE relation = 'feeds'::regclass AND NOT granted"
        wait_until(lambda: connection.execute(waiters).rowcount)
        process.terminate()
        time.sleep(1)
        process.send_signal(signal.SIGINT)
        assert waiting.getresponse().status == 503
        assert process.wait(30) == 0
    assert operator.messages().endswith("Ctrl-C stops it.\n")


@pytest.mark.parametrize("cause", ["Stopped before", "terminating connection"])
def test_a_command_that_is_cut_short_fails_in_one_line(operator, database_url, tmp_path, cause):
    waiting = "FROM pg_locks WHERE relation = 'blobs'::regclass AND NOT granted"
    with psycopg.connect(database_url) as connection:
        connection.execute("LOCK TABLE blobs")
        process = operator.start("backup", tmp_path / "a.zip", SKILLYARD_DATABASE_URL=database_url)
        wait_until(lambda: connection.execute(f"SELECT pid {waiting}").fetchall(), timeout=60)
        if cause == "Stopped before":
            process.terminate()
        else:
            connection.execute(f"SELECT pg_terminate_backend(pid) {waiting}")
        assert process.wait(60) == 1
    assert re.fullmatch(f"error: .*{cause}.*\n", operator.output.read_text())
    assert list(tmp_path.iterdir()) == [operator.output]


def test_requests_that_still_wait_in_the_queue_are_answered_before_a_stop(operator, database_url):
    process, url = operator.serve("--no-worker", SKILLYARD_DATABASE_URL=database_url)
    with operator.admin(url) as admin:
        admin.read("/readyz")
    # As a busy machine would, this keeps it from accepting them.
    process.send_signal(signal.SIGSTOP)
    try:
        callers = [HTTPConnection(urlsplit(url).netloc, timeout=60) for _ in range(40)]
        for caller in callers:
            caller.request("GET", "/healthz")
        process.terminate()
        time.sleep(0.2)
    finally:
        process.send_signal(signal.SIGCONT)
    for caller in callers:
        with closing(caller):
            assert caller.getresponse().status == 200
    assert process.wait(60) == 0


def test_a_taken_port_is_one_line_and_starts_nothing(operator):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        status, printed = operator.run("serve", "--port", str(taken.getsockname()[1]))
    assert status == 1
    assert re.fullmatch(r"error: Port \d+ is taken.*--port\.\n", printed)
    assert not operator.data_dir.exists()


def test_an_unreachable_database_is_one_line_without_the_password(operator):
    url = "postgresql://someone:hunter2@127.0.0.1:1/skillyard"
    status, printed = operator.run("serve", "--port", "0", SKILLYARD_DATABASE_URL=url)
    assert status == 1
    assert re.fullmatch(r"error: .*SKILLYARD_DATABASE_URL.*\n", printed)
    assert "hunter2" not in printed


@pytest.mark.parametrize("folder", EXAMPLES, ids=lambda folder: folder.name)
def test_the_examples_are_valid_skills(folder):
    assert validate(folder) == []


def test_no_dependency_keeps_telemetry_for_its_vendor(operator, tmp_path, monkeypatch):
    for switch in ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "CI"):
        monkeypatch.delenv(switch, raising=False)
    (home := tmp_path / "home").mkdir()
    process, url = operator.serve(
        HOME=str(home),
        XDG_CACHE_HOME=str(home / ".cache"),
        HF_HUB_CACHE=HF_HUB_CACHE,
        SKILLYARD_CACHE_DIR=str(Settings().cache_dir),
        **OFFLINE,
    )
    with operator.admin(url) as admin:
        admin.serve("greet", "Greet someone.")
        assert admin.search("greet someone")
    assert press_ctrl_c(process) == 0
    assert list(home.rglob("*")) == []
