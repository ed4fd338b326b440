"""The first code inside the sandbox: it drops privileges, writes the files and starts the program.

It is passed to a bare interpreter as text, so it can import only the standard library.
"""
# pathlib and contextlib would double the time that this takes to start.
# ruff: noqa: PTH101, PTH102, PTH103, PTH109, PTH120, PTH123

import marshal
import os
import resource
import sys

# With a lower priority than this, ordinary tests would run out of time on a busy server.
NICENESS = 3
OPEN_FILES = 256


def main() -> None:
    user, report, memory, processes, seconds = map(int, sys.argv[1:6])
    # Be the first process to be killed when memory runs out. Where the kernel schedules by session
    # (autogroup), `nice` alone has no effect, so the session's priority is lowered too.
    for name, value in (("oom_score_adj", 1000), ("autogroup", NICENESS)):
        try:
            with open(f"/proc/self/{name}", "w") as setting:
                setting.write(str(value))
        except OSError:
            pass
    os.nice(NICENESS)
    if os.getuid() != user:
        os.setgroups([])
        os.setresgid(user, user, user)
        os.setresuid(user, user, user)

    # Tell the server that we have started. It sends the files only once it is measuring us, so no
    # skill's code runs unwatched.
    os.write(report, b"\n")
    os.umask(0o022)
    os.mkdir("/tmp/skill")
    os.chdir("/tmp/skill")
    while file := marshal.load(sys.stdin.buffer):
        path, content, executable = file
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        with open(path, "wb") as target:
            target.write(content)
        os.chmod(path, 0o755 if executable else 0o644)

    for kind, most in (
        (resource.RLIMIT_DATA, memory),
        (resource.RLIMIT_NPROC, processes),
        (resource.RLIMIT_CPU, seconds),
        (resource.RLIMIT_NOFILE, OPEN_FILES),
        (resource.RLIMIT_CORE, 0),
        (resource.RLIMIT_MSGQUEUE, 0),
        (resource.RLIMIT_NICE, 0),
        (resource.RLIMIT_RTPRIO, 0),
    ):
        ceiling = resource.getrlimit(kind)[1]
        allowed = most if ceiling == resource.RLIM_INFINITY else min(most, ceiling)
        resource.setrlimit(kind, (allowed, allowed))
    os.environ |= {"PWD": os.getcwd(), "SANDBOX_REPORT_FD": str(report)}
    os.execv(sys.executable, [sys.executable, *sys.argv[6:]])


if __name__ == "__main__":
    main()
