import io
import json
import sys
from dataclasses import dataclass

import pytest

from skillyard import Client, _exchange
from skillyard.cli import main
from tests.client.support import Gateway
from tests.support.server import ADMIN_TOKEN


@pytest.fixture(autouse=True)
def own_home(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    monkeypatch.setattr(_exchange, "FIRST_DELAY", 0.001)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")


@pytest.fixture
def client(server):
    with Client(server.url, ADMIN_TOKEN) as client:
        yield client


@pytest.fixture
def gateway(server):
    with Gateway(server.url) as gateway:
        yield gateway


@dataclass
class Ran:
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def run(server, monkeypatch, capsys):
    """Runs the command, by default as an admin, and checks its exit code."""
    monkeypatch.setenv("SKILLYARD_URL", server.url)
    monkeypatch.setenv("SKILLYARD_TOKEN", ADMIN_TOKEN)

    def run(*arguments, exits=0, stdin=b"", token=None, at_terminal=False):
        with monkeypatch.context() as patch, pytest.raises(SystemExit) as ended:
            patch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin)))
            sys.stdin.isatty = lambda: at_terminal
            if token is not None:
                patch.setenv("SKILLYARD_TOKEN", token)
            main([str(argument) for argument in arguments])
        ran = Ran(*capsys.readouterr())
        assert ended.value.code == exits, ran
        return ran

    return run


@pytest.fixture
def home(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME"):
        monkeypatch.delenv(name, raising=False)
    return tmp_path
