"""Say why the pinned packages cannot be installed with this Python, and exit 1. Or say nothing.

onnxruntime and psycopg-binary come only as wheels, so their wheels set these limits.
`scripts/check-platforms` tests the limits against the pins. This file must run on the interpreters
that it turns down, so it keeps to the syntax of Python 3.6.
"""

import os
import platform
import sys
import sysconfig

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
LINUX_MACHINES = ("x86_64", "aarch64")
GLIBC = (2, 28)
MACOS = 14
_DARWIN_AHEAD_OF_MACOS = 9  # macOS 11 to 15 run on Darwin 20 to 24.


def obstacle() -> str:
    """The system comes first, since another Python would not help there."""
    found = system_obstacle()
    return f"{found} Use Docker: see docs/operate/running.md." if found else python_obstacle()


def system_obstacle() -> str:
    if platform.system() == "Linux":
        return linux_obstacle()
    if platform.system() == "Darwin":
        return mac_obstacle()
    return f"This is {platform.system()}, and the server needs Linux or macOS."


def linux_obstacle() -> str:
    if platform.machine() not in LINUX_MACHINES:
        return f"This processor is {platform.machine()}, and onnxruntime needs x86-64 or ARM64."
    try:
        version = os.confstr("CS_GNU_LIBC_VERSION").split()[1]
    except (OSError, ValueError):
        return "This Linux has musl (as Alpine does) or another libc, and onnxruntime needs glibc."
    if tuple(map(int, version.split(".")[:2])) < GLIBC:
        return f"This Linux has glibc {version}, and onnxruntime needs {GLIBC[0]}.{GLIBC[1]}."
    return ""


def mac_obstacle() -> str:
    if platform.machine() != "arm64":
        return (
            "This is an Intel Mac, or a Python built for one, and onnxruntime needs Apple silicon."
        )
    # A Python built with an old SDK is told that every macOS is 10.16, so ask the kernel.
    macos = int(platform.release().split(".")[0]) - _DARWIN_AHEAD_OF_MACOS
    if macos < MACOS:
        return f"This is macOS {macos}, and onnxruntime needs macOS {MACOS} or later."
    return ""


def python_obstacle() -> str:
    version = ".".join(platform.python_version_tuple()[:2])
    if version not in PYTHONS:
        found = f"Python {version}"
    elif platform.python_implementation() != "CPython":
        found = platform.python_implementation()
    elif sysconfig.get_config_var("Py_GIL_DISABLED"):
        found = "a free-threaded Python"
    elif sys.maxsize < 2**32:
        found = "a 32-bit Python"
    else:
        return ""
    return (
        f"Found {found}, and the server needs a standard CPython {PYTHONS[0]} to {PYTHONS[-1]}. "
        "Install one, or set PYTHON to its path."
    )


if __name__ == "__main__":
    reason = obstacle()
    if reason:
        print(reason)
        sys.exit(1)
