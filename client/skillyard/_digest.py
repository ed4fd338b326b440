"""The digest that identifies a skill's files."""

import hashlib
from collections.abc import Mapping

Manifest = Mapping[str, str]
"""Maps each path to the file's SHA-256, followed by `x` if it is executable or else `-`."""


def manifest_entry(sha256: str, executable: bool) -> str:
    return f"{sha256} {'x' if executable else '-'}"


def digest_of(manifest: Manifest) -> str:
    # The digest orders paths by their UTF-8 bytes, and sorting the strings gives the same order.
    lines = "".join(f"{manifest[path]} {path}\n" for path in sorted(manifest))
    return "sha256:" + hashlib.sha256(lines.encode(errors="surrogatepass")).hexdigest()
