import pytest

from app.settings import Settings
from app.skill_format import File
from app.skills.test_runs.running import run_with_settings


def run(tests, **settings):
    return run_with_settings(Settings(**settings), [File("tests/test_it.py", tests.encode())])


@pytest.mark.parametrize(
    ("tests", "reason"),
    [
        ("import os\ndef test_it(): os._exit(0)", "before all tests had run"),
        ("import pytest\ndef test_it(): pytest.skip()", "No test passed"),
        ("def check_it(): pass", "collected no tests"),
    ],
)
def test_running_nothing_is_not_passing(tests, reason):
    result = run(tests)
    assert result.state == "failed"
    assert reason in result.reason


def test_the_operators_packages_show_and_the_servers_data_among_them_does_not(tmp_path):
    tmp_path.chmod(0o755)
    (tmp_path / "extra.py").write_text("")
    (tmp_path / "data").mkdir()
    (tmp_path / "data/planted").write_text("planted")
    tests = """
import extra, os, subprocess, pytest
def test_it(tmp_path):
    assert os.listdir(os.path.dirname(extra.__file__) + "/data") == []
    with pytest.raises(ImportError):
        import sqlalchemy
    subprocess.run("python -V > one && grep Python one", shell=True, check=True, cwd=tmp_path)
"""
    result = run(tests, sandbox_packages_dir=tmp_path, data_dir=tmp_path / "data")
    assert result.state == "passed", result.log


def test_a_sandbox_that_is_turned_off_runs_nothing():
    result = run("def test_it(): pass", sandbox_enabled=False)
    assert (result.state, result.log) == ("not_run", "")
    assert "SKILLYARD_SANDBOX_ENABLED" in result.reason
