"""Making untrusted text safe to print."""

import re

# Characters that a terminal acts on, or that hide or reorder text. Zero-width joiners are not
# listed, because emoji and several writing systems need them.
_UNSAFE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u061c\u200b\u200e\u200f\u2028-\u202e\u2060-\u2069\ufeff"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)


def visible(text: str) -> str:
    """Unsafe characters are spelled out, not dropped, so that a reviewer sees them."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))
