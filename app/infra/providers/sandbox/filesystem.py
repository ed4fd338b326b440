"""What the sandbox sees: the system's programs, Python and pytest, and one folder to write in."""

import os
import site
import sys
import sysconfig
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from app.infra.installation import PACKAGE
from app.infra.providers.sandbox.model import SandboxUnavailable
from app.settings import Settings

PYTHON = Path(sys.executable).resolve()
ENVIRONMENT = {
    "PATH": "/sandbox/bin:/usr/bin:/bin",
    "PYTHONPATH": "/sandbox/pytest:/sandbox/packages",
    "PYTHONDONTWRITEBYTECODE": "1",
    "HOME": "/tmp",
    "USER": "skill",
    "LANG": "C.UTF-8",
    # Libraries start a thread for each processor, and threads count as processes.
    "OMP_NUM_THREADS": "1",
}

# Only these parts of /usr are shown, since servers are often deployed to /usr/src or /usr/local.
_SYSTEM = (
    *("/bin", "/lib", "/lib64", "/usr/bin", "/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share"),
    *("/etc/alternatives", "/etc/ld.so.cache"),
)
_PYTEST_MODULES = ("pytest", "_pytest", "py", "pluggy", "iniconfig", "packaging", "pygments")
_LINKS = {
    "/sandbox/bin/python": str(PYTHON),
    "/sandbox/bin/python3": str(PYTHON),
    "/dev/shm": "/tmp",
    # /dev/full also reads as zeros. Unlike /dev/zero it cannot be mapped, which would give a
    # program memory that no limit counts.
    "/dev/zero": "/dev/full",
    "/dev/fd": "/proc/self/fd",
    "/dev/stdin": "/proc/self/fd/0",
    "/dev/stdout": "/proc/self/fd/1",
    "/dev/stderr": "/proc/self/fd/2",
}
HOSTS = b"127.0.0.1 localhost sandbox\n::1 localhost\n"


def mount_options(settings: Settings, writable_bytes: int, hosts_fd: int) -> list[str]:
    options = ["--perms", "1777", "--size", str(writable_bytes), "--tmpfs", "/tmp"]
    shown = dict(_shown(settings))
    covered = {
        target / secret.relative_to(source)
        for secret in _private(settings)
        for target, source in shown.items()
        if secret.is_relative_to(source) and secret.is_dir()
    }
    # Parents are mounted first, so that Python is still visible if it is inside a hidden folder.
    for target in sorted({*shown, *covered}):
        options += ["--dir", str(target.parent)]
        if target in covered:
            options += ["--tmpfs", str(target)]
        else:
            options += ["--ro-bind", str(shown[target]), str(target)]
    # bubblewrap would create a mount's parent folders so that only their owner can enter them.
    options += ["--dir", "/dev", "--dir", "/etc", "--dir", "/sandbox/bin"]
    for device in ("/dev/null", "/dev/full", "/dev/random", "/dev/urandom"):
        options += ["--dev-bind", device, device]
    for link, destination in _LINKS.items():
        options += ["--symlink", destination, link]
    options += ["--perms", "0644", "--file", str(hosts_fd), "/etc/hosts", "--proc", "/proc"]
    for folder in (*covered, "/"):
        options += ["--remount-ro", str(folder)]
    return options


def _shown(settings: Settings) -> Iterator[tuple[Path, Path]]:
    """Yields each path that exists in the sandbox, with the real path that is mounted there."""
    libraries = {Path(sys.base_prefix, name).resolve() for name in ("lib", sys.platlibdir)}
    for path in (*map(Path, _SYSTEM), *libraries, PYTHON):
        if path.exists():
            yield path, path.resolve()
    for name in _PYTEST_MODULES:
        if (spec := find_spec(name)) and spec.origin:
            source = Path(spec.origin).parent if spec.parent else Path(spec.origin)
            yield Path("/sandbox/pytest", source.name), source.resolve()
    if packages := settings.sandbox_packages_dir:
        if not packages.is_dir():
            raise SandboxUnavailable(
                "SKILLYARD_SANDBOX_PACKAGES_DIR is not a folder. Create it or unset the variable."
            )
        yield Path("/sandbox/packages"), packages.resolve()


def _private(settings: Settings) -> set[Path]:
    """The server's own folders, which are covered wherever they lie inside a shown one."""
    installed = [sysconfig.get_path("purelib"), *site.getsitepackages([sys.base_prefix])]
    folders = [settings.data_dir, settings.cache_dir, PACKAGE.parent, *map(Path, installed)]
    if runtime := os.environ.get("XDG_RUNTIME_DIR"):
        folders.append(Path(runtime))
    return {folder.resolve() for folder in folders}
