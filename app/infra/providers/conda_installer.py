"""The process that `conda.py` starts: `conda_installer.py PREFIX DOWNLOADS SPEC...`.

Progress goes to stderr. The cause of a failure goes to stdout, on one line.
"""

import asyncio
import os
import signal
import sys
import textwrap
from pathlib import Path

from rattler import Gateway, VirtualPackage, install, solve


async def _install(prefix: Path, downloads: Path, specs: list[str]) -> None:
    records = await solve(
        ["conda-forge"],
        specs,
        gateway=Gateway(cache_dir=downloads / "index", show_progress=True),
        virtual_packages=VirtualPackage.detect(),
    )
    megabytes = sum(record.size or 0 for record in records) / 1e6
    print(f"Downloading {len(records)} packages, {megabytes:.0f} MB", file=sys.stderr, flush=True)
    await install(records, prefix, cache_dir=downloads / "packages", show_progress=True)


def main() -> None:
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    prefix, downloads, *specs = sys.argv[1:]
    status = 0
    try:
        asyncio.run(_install(Path(prefix), Path(downloads), specs))
    except Exception as error:  # rattler's errors share no base class.
        print(textwrap.shorten(str(error), 300), flush=True)
        status = 1
    os._exit(status)  # rattler's threads can crash an interpreter that is shutting down.


if __name__ == "__main__":
    main()
