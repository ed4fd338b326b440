"""Taking a SKILL.md out of the code fence that a model put around it, or around its frontmatter."""

import re

from app.skill_format.document import Document
from app.skill_format.files import SKILL_MD
from app.text import quoted

_OPENING = re.compile(
    # A model may write up to three lines before the fence. A heading among them, unless it names
    # SKILL.md, suggests a document with an example in it, so such a text does not match.
    r"\s*+(?P<preamble>(?:(?!```|~~~|---|name:|description:|#(?![^\n]{0,80}SKILL\.md))"
    r"[^\n]{1,300}+\n\s*+){0,3}+)"
    r"(?P<fence>`{3,}+|~{3,}+)(?P<language>[^\n`]{0,80}+)\n\s*+"
)
_FRONTMATTER = re.compile(
    r"---[ \t]*+\r?\n(?=(?:[^\n]*+\n){0,50}?(?:name|description):)|(?=(?:name|description):)"
)
_FENCE = re.compile(r"^ {0,3}(?P<fence>`{3,}+|~{3,}+)(?P<language>[^\n`]*+)(?:\n|\Z)", re.MULTILINE)
_DASHES = re.compile(r"^---[ \t]*+\r?$", re.MULTILINE)
_ONLY_KEYS = re.compile(r"(?:[\w-]++:[^\n]*+\n|[ \t-][^\n]*+\n|\r?\n)*+")
_MAX_SIGN_OFF = 600


def unwrapped(text: str, document: Document) -> str:
    opening = _OPENING.match(text)
    inner = _inside(opening, text[opening.end() :]) if opening else None
    if opening is None or inner is None:
        return text
    message = f"{SKILL_MD} was inside a code fence, which was removed."
    if preamble := opening["preamble"].strip():
        message += f" So was the text around it, which starts {quoted(preamble)}."
    document.note("code_fence_removed", message)
    return inner


def _inside(opening: re.Match[str], rest: str) -> str | None:
    """The SKILL.md without the fence, or None if the fenced block is just a part of its body."""
    mark, has_preamble = opening["fence"], bool(opening["preamble"])
    fences = [found for found in _FENCE.finditer(rest) if found["fence"].startswith(mark)]
    # Models seldom make the outer fence longer than those inside it. Inner fences come in pairs, so
    # the last fence closes the outer block only if the count is odd.
    closing = fences[-1] if len(fences) % 2 and not fences[-1]["language"].strip() else None
    inner, after = (rest[: closing.start()], rest[closing.end() :]) if closing else (rest, "")
    if not _FRONTMATTER.match(rest):
        is_markdown = opening["language"].strip().lower() in ("markdown", "md")
        return inner if is_markdown and closing and not (has_preamble or after.strip()) else None
    if (
        fences
        and (keys := _keys_in(rest[: fences[0].start()]))
        and not fences[0]["language"].strip()
    ):
        newline = "\r\n" if "\r\n" in keys else "\n"
        is_example = has_preamble and "SKILL.md" not in opening["preamble"]
        return None if is_example else f"---{newline}{keys}---{newline}{rest[fences[0].end() :]}"
    if has_preamble:
        return inner if len(after) <= _MAX_SIGN_OFF else None
    return inner + after if after.strip() else inner


def _keys_in(block: str) -> str | None:
    """The frontmatter without its dashes, if the block holds nothing else."""
    pieces = [piece for piece in _DASHES.split(block) if piece.strip()]
    return pieces[0].lstrip("\n") if len(pieces) == 1 and _ONLY_KEYS.fullmatch(pieces[0]) else None
