"""Private keys, whatever stands before each of their lines, and also when encoded once more."""

import re
from collections.abc import Iterator

from app.skill_format.redaction.values import Span

# How the usual encodings start, for a key without its header: PKCS #1 and #8, EC, Ed25519 and
# OpenSSH. Then `PRIVATE KEY` in base64, at each of its three alignments.
_ENCODED = re.compile(
    r"MII[\w+/]{3}IBA(?:AK|DAN)|MIG.AgEAMB|MHcCAQEE|MIGkAgEBBD|MC4CAQAwBQYDK2V|b3BlbnNzaC1rZXktdjE"
    r"|UFJJVkFURSBLRV|BSSVZBVEUgS0VZ|QUklWQVRFIEtFW"
)
_PART = re.compile(
    r"(?P<begin>-{4,5} ?BEGIN[A-Z\d ]{0,30} PRIVATE KEY(?: BLOCK)? ?-{4,5}|Private-Lines: \d+)"
    r"|(?P<end>-{4,5} ?END[A-Z\d ]{0,30} PRIVATE KEY(?: BLOCK)? ?-{4,5})"
    r"|(?P<other>-----(?:BEGIN|END) )"
    r"|(?<![A-Za-z\d+/])(?P<line>[A-Za-z\d+/]{40,}+={0,2})"
)
_LONGEST_PREFIX = 300
_MIN_CAPITALS = 8
_SHORT_LAST_LINE = re.compile(
    r"(?:\r?\n|\\n)(?:[^\n]{0,300}?[\s:→>|-])??[A-Za-z\d+/]{2,39}+(?:={1,2}(?![\w=])|(?=\s*\Z))"
)
_IN_URL = re.compile(r"BEGIN[\w%+]{1,30}PRIVATE(?:%20|\+)KEY[\w%+/=-]{60,}+")
_JWK_PART = re.compile(r'"(?:d|p|q|dp|dq|qi|k)\\?": ?\\?"([\w-]{20,}+)')


def find_private_keys(text: str, _lower: str) -> Iterator[Span]:
    if "PRIVATE KEY" in text or "Private-Lines" in text or _ENCODED.search(text):
        for block in _blocks(text):
            lines = "".join(part["line"] or "" for part in block)
            if lines and (block[0]["begin"] or block[-1]["end"] or _ENCODED.search(lines)):
                last = _SHORT_LAST_LINE.match(text, block[-1].end()) if block[-1]["line"] else None
                yield block[0].start(), (last or block[-1]).end()
    yield from (key.span() for key in _IN_URL.finditer(text))
    if '"kty' in text:
        yield from (part.span(1) for part in _JWK_PART.finditer(text))


def _blocks(text: str) -> Iterator[list[re.Match[str]]]:
    """Lines of base64 that follow one another, with the header and footer around them."""
    block: list[re.Match[str]] = []
    for part in _PART.finditer(text):
        # Base64 has many capitals. A line with few is a hash or a path.
        if part["line"] and sum(map(str.isupper, part["line"][:64])) < _MIN_CAPITALS:
            continue
        if block and (part["begin"] or part["other"] or not _follows(text, block[-1], part)):
            yield block
            block = []
        if not part["other"]:
            block.append(part)
    if block:
        yield block


def _follows(text: str, last: re.Match[str], part: re.Match[str]) -> bool:
    # Fields such as `Proc-Type` may follow the header, and a short line may precede the footer.
    lines = 5 if last["begin"] else 3 if part["end"] else 1
    if last["end"] or part.start() - last.end() > lines * _LONGEST_PREFIX:
        return False
    return all(text.count(mark, last.end(), part.start()) <= lines for mark in ("\n", "\\n"))
