import multiprocessing
import os
import pwd
import signal
import stat
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
import psycopg
import pytest

from app.errors import SetupError
from app.infra.db.embedded import embedded_postgres, log
from app.infra.db.embedded.tuning import tuned_settings
from app.settings import MIB, Settings
from tests.support.server import wait_until

pytestmark = pytest.mark.database  # These tests start a Postgres of their own.

CACHE_DIR = Settings().cache_dir

ANOTHER_USER_OF_THE_FOLDER = """
import sys
from pathlib import Path
from app.infra.db.embedded import embedded_postgres

with embedded_postgres(Path(sys.argv[1]), Path(sys.argv[2]), durable=False) as url:
    print(url, flush=True)
    sys.stdin.read()
"""


def postgres(data_dir):
    return embedded_postgres(data_dir, CACHE_DIR, durable=False)


@contextmanager
def in_another_process(data_dir):
    command = [sys.executable, "-c", ANOTHER_USER_OF_THE_FOLDER, data_dir, CACHE_DIR]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as process:
        yield process, process.stdout.readline().strip()


def ask(url, query):
    with psycopg.connect(url) as connection:
        return connection.execute(query).fetchone()[0]


def remember(url, answer):
    with psycopg.connect(url) as connection:
        connection.execute("SET synchronous_commit = on")
        connection.execute(f"CREATE TABLE kept AS SELECT {answer} AS answer")


def pid_file(data_dir):
    return data_dir / "postgres/data/postmaster.pid"


def postmaster(data_dir):
    return psutil.Process(int(pid_file(data_dir).read_text().split()[0]))


def start_time(url):
    with suppress(psycopg.OperationalError):
        return ask(url, "SELECT pg_postmaster_start_time()")


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("embedded")


@pytest.fixture
def data_dir(folder):
    """A stopped cluster with no tables. Tests share it, as creating one takes a second or two."""
    with postgres(folder) as url, psycopg.connect(url) as connection:
        connection.execute("DROP TABLE IF EXISTS kept")
    return folder


def test_offers_pgvector_and_unicode_to_a_superuser(data_dir):
    with postgres(data_dir) as url, psycopg.connect(url) as connection:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
        row = connection.execute(
            "SELECT current_database(), '[0,0]'::vector <-> '[3,4]', lower('É'), 'Z' < 'a'"
        ).fetchone()
    assert row == ("skillyard", 5, "é", True)


def test_stops_on_exit_and_keeps_its_data(data_dir):
    with postgres(data_dir) as url:
        remember(url, 42)
        server = postmaster(data_dir)
    assert not server.is_running()
    with embedded_postgres(data_dir, CACHE_DIR) as url:
        assert ask(url, "SELECT answer FROM kept") == 42
        assert ask(url, "SHOW fsync") == "on"


def test_is_closed_to_the_network_to_other_users_and_to_the_terminal(data_dir):
    with postgres(data_dir) as url:
        server = postmaster(data_dir)
        assert ask(url, "SHOW listen_addresses") == ""
        for private in ("postgres", "postgres/data", "postgres/data/.s.PGSQL.5432"):
            assert stat.S_IMODE((data_dir / private).stat().st_mode) == 0o700
        assert os.getsid(server.pid) != os.getsid(0)
        if os.geteuid() == 0:
            assert server.uids().real not in {user.pw_uid for user in pwd.getpwall()}


def test_the_last_user_stops_it(data_dir):
    with in_another_process(data_dir) as (first, _), postgres(data_dir) as url:
        server = postmaster(data_dir)
        with postgres(data_dir):
            pass
        first.communicate()
        assert ask(url, "SELECT 1") == 1
        assert postmaster(data_dir) == server
    assert not pid_file(data_dir).exists()


@pytest.mark.filterwarnings("ignore:.*multi-threaded:DeprecationWarning")
def test_a_forked_child_does_not_keep_it_running(data_dir):
    child = multiprocessing.get_context("fork").Process(target=signal.pause)
    with postgres(data_dir):
        child.start()
    child.kill()
    child.join()
    assert not pid_file(data_dir).exists()


def test_users_that_arrive_together_share_one_new_cluster(tmp_path):
    def identity(_):
        with postgres(tmp_path) as url:
            return ask(url, "SELECT system_identifier FROM pg_control_system()")

    with ThreadPoolExecutor(3) as pool:
        assert len(set(pool.map(identity, range(3)))) == 1
    assert not pid_file(tmp_path).exists()


def test_an_orphan_is_adopted_and_then_stopped(data_dir):
    with in_another_process(data_dir) as (owner, _):
        orphan = postmaster(data_dir)
        owner.kill()
    with postgres(data_dir):
        assert postmaster(data_dir) == orphan
    assert not pid_file(data_dir).exists()


def test_recovers_after_everything_was_killed_and_the_pid_reused(data_dir):
    with in_another_process(data_dir) as (owner, url):
        remember(url, 7)
        server = postmaster(data_dir)
        for process in (owner, *server.children(), server):
            with suppress(psutil.NoSuchProcess):
                process.kill()
    uid = pid_file(data_dir).stat().st_uid
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE, user=uid) as bystander:
        stale = pid_file(data_dir).read_text().partition("\n")[2]
        pid_file(data_dir).write_text(f"{bystander.pid}\n{stale}")
        with postgres(data_dir) as url:
            assert ask(url, "SELECT answer FROM kept") == 7
        assert bystander.poll() is None


def test_a_killed_postgres_comes_back(data_dir):
    with postgres(data_dir) as url:
        remember(url, 9)
        first_start = start_time(url)
        postmaster(data_dir).send_signal(signal.SIGKILL)
        wait_until(lambda: start_time(url) not in (None, first_start))
        assert ask(url, "SELECT answer FROM kept") == 9


def test_awkward_path_strict_umask_foreign_variables_and_interrupted_setup(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PGPORT", "1")
    monkeypatch.setenv("PGDATA", "elsewhere")
    relative = Path("my données, 100% 'quoted'") / ("long" * 40)
    previous = os.umask(0o077)
    try:
        (relative / "postgres/data.new/base").mkdir(parents=True)
        with postgres(relative) as url:
            monkeypatch.chdir("/")
            assert ask(url, "SHOW jit") == "off"
    finally:
        os.umask(previous)
    assert stat.S_IMODE((tmp_path / relative).stat().st_mode) == 0o700
    assert not pid_file(tmp_path / relative).exists()


def test_refuses_data_of_another_major_version(tmp_path):
    data = tmp_path / "postgres/data"
    data.mkdir(parents=True)
    (data / "PG_VERSION").write_text("16\n")
    with pytest.raises(SetupError, match=r"Postgres 16.*pg_upgrade"), postgres(tmp_path):
        pass
    assert [file.name for file in data.iterdir()] == ["PG_VERSION"]


def test_a_failed_start_gives_the_cause_on_one_line(data_dir):
    overrides = data_dir / "postgres/data/postgresql.auto.conf"
    overrides.write_text("work_mem = 'plenty'\n")
    try:
        with pytest.raises(SetupError, match=r"work_mem.*plenty") as failure, postgres(data_dir):
            pass
    finally:
        overrides.write_text("")
    assert "\n" not in str(failure.value)


def test_a_data_folder_that_cannot_be_made_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="SKILLYARD_DATA_DIR"), postgres(tmp_path / "file/data"):
        pass


def test_the_log_is_bounded(data_dir, monkeypatch):
    monkeypatch.setattr(log, "MAX_BYTES", 100_000)
    current = data_dir / "postgres/postgres.log"
    with postgres(data_dir) as url, psycopg.connect(url) as connection:
        connection.execute("DO $$ BEGIN RAISE LOG '%', repeat('x', 200000); END $$")
        wait_until(lambda: current.stat().st_size < 100_000)
    assert current.stat().st_size < 100_000
    assert "x" * 200_000 in current.with_suffix(".log.1").read_text()


@pytest.mark.parametrize(
    ("megabytes", "buffers"), [(256, "32MB"), (8192, "512MB"), (2**20, "2048MB")]
)
def test_buffers_follow_the_memory(megabytes, buffers):
    assert tuned_settings(megabytes * MIB, durable=True)["shared_buffers"] == buffers
