"""Compiles Python sources without running them, and prints `[place, line, cause]` for the bad.

It is passed to a bare interpreter as text, so it can import only the standard library.
"""

import json
import marshal
import resource
import sys
from contextlib import suppress

MEMORY_BYTES = 512 * 1024 * 1024


def main() -> None:
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_BYTES, MEMORY_BYTES))
    errors = []
    for place, source in enumerate(marshal.loads(sys.stdin.buffer.read())):
        try:
            compile(source, "skill", "exec", dont_inherit=True)
        except SyntaxError as error:
            errors.append((place, error.lineno or 1, error.msg))
        except ValueError as error:
            errors.append((place, 1, str(error)))
        except (RecursionError, MemoryError):
            errors.append((place, 1, "it is too long or too deeply nested"))
    json.dump(errors, sys.stdout)


if __name__ == "__main__":
    main()
