"""The system calls that are refused inside the sandbox, as a classic BPF program.

Namespaces do the isolating. This closes what they leave open: memory that no process is charged
for, the server's keyring, sockets that ignore network namespaces, new namespaces, and
more processors.
"""

import errno
import platform
import struct
from typing import NamedTuple

from app.infra.providers.sandbox.model import SandboxUnavailable

# For each machine: the kernel's id of its architecture, and its position in the pairs of _NUMBERS.
_MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
_NUMBERS = {
    "add_key": (248, 217),
    "bpf": (321, 280),
    "clone": (56, 220),
    "clone3": (435, 435),
    "io_uring_setup": (425, 425),
    "keyctl": (250, 219),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "mmap": (9, 222),
    "msgget": (68, 186),
    "perf_event_open": (298, 241),
    "process_vm_writev": (311, 271),
    "ptrace": (101, 117),
    "request_key": (249, 218),
    "sched_setaffinity": (203, 122),
    "semget": (64, 190),
    "setns": (308, 268),
    "shmget": (29, 194),
    "socket": (41, 198),
    "unshare": (272, 97),
    "userfaultfd": (323, 282),
}
_LOAD, _AND, _IF_EQUAL, _IF_AT_LEAST, _RETURN = 0x20, 0x54, 0x15, 0x35, 0x06
_ALLOW, _ERRNO, _KILL = 0x7FFF0000, 0x00050000, 0x80000000
_X32_CALLS = 0x40000000
_CLONE_NEWUSER = 0x10000000
_MAP_SHARED_ANONYMOUS = 0x21
_UNIX_INET_INET6_NETLINK = (1, 2, 10, 16)


class _Step(NamedTuple):
    operation: int
    value: int
    skip_if_true: int = 0
    skip_if_false: int = 0


def seccomp_program() -> bytes:
    if platform.machine() not in _MACHINES:
        raise SandboxUnavailable(
            f"The sandbox does not support {platform.machine()}. "
            "Run a worker for skill tests on x86-64 or 64-bit Arm."
        )
    architecture, column = _MACHINES[platform.machine()]
    # Libraries take "not implemented" as a cue to use an older call, such as clone for clone3.
    missing = _Step(_RETURN, _ERRNO | errno.ENOSYS)
    by_argument = {
        "clone": _refuse_flags(0, _CLONE_NEWUSER),
        "mmap": _refuse_flags(3, _MAP_SHARED_ANONYMOUS),
        "socket": _allow_only(0, _UNIX_INET_INET6_NETLINK),
    }
    steps = [
        _Step(_LOAD, 4),
        _Step(_IF_EQUAL, architecture, skip_if_true=1),
        _Step(_RETURN, _KILL),
        _Step(_LOAD, 0),
        _Step(_IF_AT_LEAST, _X32_CALLS, skip_if_false=1),
        missing,
    ]
    for call, numbers in _NUMBERS.items():
        answer = by_argument.get(call, [missing])
        steps += [_Step(_IF_EQUAL, numbers[column], skip_if_false=len(answer)), *answer]
    steps.append(_Step(_RETURN, _ALLOW))
    return b"".join(
        struct.pack("=HBBI", step.operation, step.skip_if_true, step.skip_if_false, step.value)
        for step in steps
    )


def _refuse_flags(argument: int, flags: int) -> list[_Step]:
    return [
        _load_argument(argument),
        _Step(_AND, flags),
        _Step(_IF_EQUAL, flags, skip_if_false=1),
        _Step(_RETURN, _ERRNO | errno.EPERM),
        _Step(_RETURN, _ALLOW),
    ]


def _allow_only(argument: int, values: tuple[int, ...]) -> list[_Step]:
    return [
        _load_argument(argument),
        *(_Step(_IF_EQUAL, value, len(values) - place) for place, value in enumerate(values)),
        _Step(_RETURN, _ERRNO | errno.EPERM),
        _Step(_RETURN, _ALLOW),
    ]


def _load_argument(index: int) -> _Step:
    return _Step(_LOAD, 16 + 8 * index)
