"""Settings for a process that does one small thing, and spends most of its time on imports."""

import atexit
import gc
import os
import sys


def tune_for_a_short_life() -> None:
    # httpx imports its own command line, with rich and click, unless that import fails.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    gc.set_threshold(100_000)  # Imports create only long-lived objects, so collect less often.
    atexit.register(gc.freeze)  # The collection at exit skips frozen objects.
    # Otherwise pydantic reads the metadata of every installed package, to look for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")
