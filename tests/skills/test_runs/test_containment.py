"""Every test that is sent here ends by itself, and takes little, even if nothing contains it."""

import socket
import tempfile
import uuid
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from app.settings import KIB, MIB
from tests.skills.test_runs.scene import carrying, report_of
from tests.support.server import version_url, wait_until

LOOPS = """
    import signal, time
    def test_it():
        signal.signal(signal.SIGTERM, signal.SIG_IGN)
        end = time.monotonic() + 20
        while time.monotonic() < end:
            pass
"""
FORKS = """
    import subprocess
    def test_it():
        for _ in range(40):
            subprocess.Popen([{marker!r}, "20"], executable="sleep", start_new_session=True)
"""
FILLS_MEMORY = """
    def test_it():
        b"x" * 300 * 2**20
"""
FILLS_MEMORY_TOGETHER = """
    import os, time
    def test_it():
        for _ in range(6):
            if os.fork() == 0:
                try:
                    held = b"x" * 40 * 2**20
                    time.sleep(10)
                finally:
                    os._exit(0)
        time.sleep(10)
"""
FILLS_DISK = """
    def test_it():
        for number in range(20):
            with open(f"part-{number}", "wb") as part:
                part.write(b"x" * 2**20)
"""
FLOODS = """
    def test_it(capfd):
        with capfd.disabled():
            print("spam\\n" * 200_000)
"""
LOOKS_OUTSIDE = """
    import os, pathlib, socket, pytest

    @pytest.mark.parametrize("path", {files!r})
    def test_file(path):
        assert not os.path.exists(path)

    def test_writing():
        with pytest.raises(OSError):
            pathlib.Path({folder!r}, "written").touch()

    @pytest.mark.parametrize("family, address", {listeners!r})
    def test_listener(family, address):
        with socket.socket(family) as client, pytest.raises(OSError):
            client.connect(address)

    def test_environment():
        assert "PLANTED_SECRET" not in os.environ
"""


def outcomes(server, skills):
    """Each skill's report. Until the last has ended, search has to answer."""
    server.admin.serve("greet", "Greet someone by name.")
    agent = server.user("agent")
    versions = {name: agent.publish(name, files=carrying(code)) for name, code in skills.items()}

    def ended():
        assert agent.search("greet someone by name")[0]["name"] == "greet"
        return all(
            agent.read(version_url(version))["tests"]["state"] != "queued"
            for version in versions.values()
        )

    wait_until(ended)
    return {name: report_of(agent, version) for name, version in versions.items()}


def test_a_loop_is_stopped(start_server):
    server = start_server(with_worker=True, sandbox_seconds=2)
    report = outcomes(server, {"loops": LOOPS})["loops"]
    assert report["state"] == "failed"
    assert "limit of 2 seconds" in report["reason"]


def test_greedy_tests_are_contained(start_server):
    server = start_server(
        with_worker=True,
        sandbox_concurrency=2,
        sandbox_memory_bytes=128 * MIB,
        sandbox_processes=16,
        sandbox_disk_bytes=4 * MIB,
        sandbox_output_bytes=128 * KIB,
    )
    marker = f"sleep-{uuid.uuid4().hex}"
    expected = {
        "forks": (FORKS.format(marker=marker), "Resource temporarily unavailable"),
        "memory": (FILLS_MEMORY, "MemoryError"),
        "together": (FILLS_MEMORY_TOGETHER, "SKILLYARD_SANDBOX_MEMORY_BYTES"),
        "disk": (FILLS_DISK, "No space left on device"),
        "floods": (FLOODS, "SKILLYARD_SANDBOX_OUTPUT_BYTES"),
    }
    reports = outcomes(server, {name: code for name, (code, _) in expected.items()})
    for name, (_, cause) in expected.items():
        assert reports[name]["state"] == "failed", name
        assert cause in " ".join([reports[name]["reason"], *reports[name]["failures"]]), name
    assert len(reports["floods"]["log"]) < 65 * KIB
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            assert marker not in process.cmdline()


def test_nothing_outside_can_be_reached(start_server, monkeypatch):
    monkeypatch.setenv("PLANTED_SECRET", "planted")
    with (
        tempfile.TemporaryDirectory() as name,
        socket.socket() as port,
        socket.socket(socket.AF_UNIX) as named,
        socket.socket(socket.AF_UNIX) as abstract,
    ):
        # Open to every user, so that only the sandbox can be what hides them.
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "planted").write_text("planted")
        listeners = {
            port: ("127.0.0.1", 0),
            named: str(folder / "socket"),
            abstract: f"\0{folder.name}",
        }
        for listener, address in listeners.items():
            listener.bind(address)
            listener.listen()
            listener.setblocking(False)
        (folder / "socket").chmod(0o777)

        code = LOOKS_OUTSIDE.format(
            folder=name,
            files=[str(folder / "planted")],
            listeners=[(int(one.family), one.getsockname()) for one in listeners],
        )
        report = outcomes(start_server(with_worker=True), {"looks": code})["looks"]
        assert (report["state"], "6 passed" in report["log"]) == ("passed", True), report["log"]
        assert not (folder / "written").exists()
        for listener in listeners:
            with pytest.raises(BlockingIOError):
                listener.accept()
