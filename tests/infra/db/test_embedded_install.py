import os
import socket
import stat
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from app.errors import SetupError
from app.infra.providers.conda import install_programs

pytestmark = pytest.mark.database  # These tests start a Postgres of their own.

SPECS = ["zstd"]  # Small, and a dependency of Postgres.


@contextmanager
def offline():
    """Send downloads to a proxy that refuses every connection."""
    with socket.socket() as closed, pytest.MonkeyPatch.context() as patch:
        closed.bind(("127.0.0.1", 0))
        for variable in ("HTTPS_PROXY", "https_proxy"):
            patch.setenv(variable, f"http://127.0.0.1:{closed.getsockname()[1]}")
        for variable in ("NO_PROXY", "no_proxy"):
            patch.delenv(variable, raising=False)
        yield


def test_a_failed_download_is_retried_once_for_all_and_then_needs_no_network(tmp_path, capfd):
    cache = tmp_path / "my cache"

    def install(_=None):
        return install_programs("zstd", SPECS, cache)

    previous = os.umask(0o077)
    try:
        with offline(), pytest.raises(SetupError, match="Check the network") as failure:
            install()
        assert "\n" not in str(failure.value)
        capfd.readouterr()
        with ThreadPoolExecutor(2) as pool:
            (prefix,) = set(pool.map(install, range(2)))
    finally:
        os.umask(previous)
    assert capfd.readouterr().err.count("Installing zstd") == 1

    with offline():
        assert install() == prefix
    program = prefix / "bin/zstd"
    assert b"Zstandard" in subprocess.check_output([program, "--version"])
    for path in (cache, prefix.parent, prefix, program.parent, program):
        assert path.stat().st_mode & stat.S_IXOTH


def test_a_cache_that_cannot_be_written_names_the_setting(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(SetupError, match="SKILLYARD_CACHE_DIR"):
        install_programs("zstd", SPECS, tmp_path / "file")
