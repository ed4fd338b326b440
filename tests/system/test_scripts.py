import os
import runpy
import shlex
import shutil
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parents[2]
PYTHONS = runpy.run_path(str(ROOT / "scripts/platforms.py"))["PYTHONS"]


def pins(name):
    lines = (ROOT / f"requirements/{name}.txt").read_text().splitlines()
    return {Requirement(line) for line in lines if not line.startswith("#")}


def declared(name):
    for project in (ROOT, ROOT / "client"):
        manifest = tomllib.loads((project / "pyproject.toml").read_text())
        yield from manifest["project"]["dependencies"]
        if name == "dev":
            for group in manifest.get("dependency-groups", {}).values():
                yield from group


def versions(name):
    return {(pin.name, str(pin.specifier).removeprefix("==")) for pin in pins(name)}


@pytest.mark.parametrize("name", ["server", "dev"])
def test_pins_satisfy_what_the_projects_declare(name):
    pinned = versions(name)
    for need in map(Requirement, declared(name)):
        found = [version for package, version in pinned if package == canonicalize_name(need.name)]
        assert found, f"{need} is not pinned: run scripts/pin"
        assert all(version in need.specifier for version in found), f"{need}: run scripts/pin"


def test_the_tests_run_on_the_versions_that_are_served():
    assert versions("server") <= versions("dev")


@pytest.fixture
def clone(tmp_path):
    """A checkout whose pins cannot be installed, so no test here downloads anything."""
    clone = tmp_path / "a clone"
    for folder in ("scripts", "requirements"):
        shutil.copytree(ROOT / folder, clone / folder)
    (clone / "client").mkdir()
    for project in (clone, clone / "client"):
        (project / "pyproject.toml").touch()
    (clone / "requirements/server.txt").write_text("not a requirement\n")
    return clone


def test_a_failed_install_gives_one_line_and_the_next_try_starts_afresh(clone, tmp_path):
    def serve():
        environment = os.environ | {"PYTHON": sys.executable}
        return subprocess.run(
            [clone / "scripts/serve"], cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    failed = serve()
    assert failed.returncode == 1
    _announcement, complaint = failed.stderr.splitlines()
    assert "try again" in complaint
    assert "network" not in complaint
    assert "not a requirement" in (clone / ".venv/install.log").read_text()

    (clone / ".venv/debris").touch()
    assert serve().stderr == failed.stderr
    assert not (clone / ".venv/debris").exists()


def simulated(python="3.12", system="Linux", machine="x86_64", libc="2.28", kernel="23", also=""):
    """Source code that makes this Python describe itself as another, on another machine."""
    return f"""
import os, platform, runpy, sys, sysconfig
def confstr(name):
    if {libc!r} == "musl":
        raise OSError(22, "Invalid argument")
    return "glibc {libc}"
os.confstr = confstr
platform.python_version_tuple = lambda: (*{python!r}.split("."), "0")
platform.system, platform.machine = lambda: {system!r}, lambda: {machine!r}
platform.release = lambda: "{kernel}.1.0"
{also}
if sys.argv[1].endswith("environment.py"):
    print("Chose {python}")
else:
    runpy.run_path(sys.argv[1], run_name="__main__")
"""


def install_with(clone, pythons, **variables):
    """Runs scripts/install with only these simulated interpreters on the path."""
    (folder := clone / "bin").mkdir()
    (folder / "dirname").symlink_to(shutil.which("dirname"))
    for name, source in pythons.items():
        (path := folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, "-c", source])} "$@"\n')
        path.chmod(0o755)
    environment = {"PATH": str(folder), **variables}
    return subprocess.run(
        [clone / "scripts/install"], env=environment, capture_output=True, text=True
    )


@pytest.mark.parametrize(
    ("machine", "cause"),
    [
        ({"python": "3.15"}, "Python 3.15"),
        ({"python": "3.9"}, "Python 3.9"),
        ({"also": "platform.python_implementation = lambda: 'PyPy'"}, "PyPy"),
        ({"also": "sysconfig.get_config_vars()['Py_GIL_DISABLED'] = 1"}, "free-threaded"),
        ({"also": "sys.maxsize = 2**31 - 1"}, "32-bit"),
        ({"system": "Darwin"}, "Intel Mac"),
        ({"system": "Darwin", "machine": "arm64", "kernel": "22"}, "macOS 13"),
        ({"libc": "musl"}, "musl"),
        ({"libc": "2.17", "python": "3.6"}, "glibc 2.17"),
        ({"machine": "armv7l"}, "armv7l"),
        ({"system": "FreeBSD"}, "FreeBSD"),
    ],
)
def test_an_unsupported_platform_is_named(clone, machine, cause):
    failed = install_with(clone, {"python3": simulated(**machine)})
    [complaint] = failed.stderr.splitlines()
    assert (failed.returncode, failed.stdout) == (1, "")
    assert cause in complaint
    assert "network" not in complaint


@pytest.mark.parametrize(
    "machine", [{}, {"machine": "aarch64"}, {"system": "Darwin", "machine": "arm64"}]
)
def test_the_oldest_supported_systems_are_accepted(clone, machine):
    assert install_with(clone, {"python3": simulated(**machine)}).stdout == "Chose 3.12\n"


@pytest.mark.parametrize("version", PYTHONS)
def test_a_supported_python_is_picked_when_the_default_is_too_new(clone, version):
    pythons = {"python3": simulated("3.15"), f"python{version}": simulated(version)}
    done = install_with(clone, pythons)
    assert (done.stdout, done.stderr) == (f"Chose {version}\n", "")


def test_the_python_of_an_existing_environment_is_enough(clone):
    pythons = {"python3": simulated("3.15"), "../.venv/bin/python": simulated("3.13")}
    assert install_with(clone, pythons).stdout == "Chose 3.13\n"


def test_passing_over_the_chosen_python_is_announced(clone):
    done = install_with(clone, {"mine": simulated("3.15"), "python3": simulated()}, PYTHON="mine")
    assert done.stdout == "Chose 3.12\n"
    assert "PYTHON=mine is not a supported Python" in done.stderr


def test_with_no_python_the_supported_ones_are_named_as_in_the_docs(clone):
    supported = f"{PYTHONS[0]} to {PYTHONS[-1]}"
    assert supported in install_with(clone, {}).stderr
    assert supported in (ROOT / "README.md").read_text(encoding="utf-8")
