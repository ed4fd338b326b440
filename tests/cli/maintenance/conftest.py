import pytest
from typer.testing import CliRunner

from app.cli import cli


@pytest.fixture
def command(monkeypatch):
    monkeypatch.setattr("app.cli.startup.configure_logs", lambda _: None)
    monkeypatch.setattr("signal.signal", lambda *_: None)

    def run(database_url, *arguments):
        environment = {"SKILLYARD_DATABASE_URL": database_url}
        return CliRunner().invoke(cli, list(map(str, arguments)), env=environment)

    return run
