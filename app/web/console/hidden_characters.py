"""Showing authors' text so that a reviewer sees all that a model would read."""

import re

from markupsafe import Markup, escape

from app.skill_format.checks.hidden_characters import HIDDEN

# These invisible characters are ordinary spelling when they follow an emoji, or a letter of a
# script that needs them.
_SPELLING = ("\ufe0f", "\u200d", "\u200c", "\ufe0f\u200d")
_FIRST_TAG, _LAST_TAG = 0xE0020, 0xE007E
_MAX_NAMED = 8
_COMMENT = re.compile(r"&lt;!--.*?(?:--&gt;|\Z)", re.DOTALL)


def reveal(text: str) -> str:
    """Plain text, with hidden characters spelled out."""
    return HIDDEN.sub(lambda run: run[0] if _is_spelling(run) else f"⟦{_name(run[0])}⟧", text)


def marked(text: str | None, *, strict: bool = False) -> Markup:
    """HTML with hidden characters and comments marked. `strict` also marks those in emoji."""

    def mark(run: re.Match[str]) -> str:
        if _is_spelling(run) and not strict:
            return run[0]
        return f'<mark class="hidden-text">{escape(_name(run[0]))}</mark>'

    html = _COMMENT.sub(r'<mark class="comment">\g<0></mark>', str(escape(text or "")))
    return Markup(HIDDEN.sub(mark, html))


def _is_spelling(run: re.Match[str]) -> bool:
    return run[0] in _SPELLING and run.string[run.start() - 1 : run.start()] >= "\u0590"


def _name(run: str) -> str:
    codes = [ord(char) for char in run]
    # Tag characters mirror ASCII, and a model reads them as such.
    spelled = "".join(chr(code - 0xE0000) for code in codes if _FIRST_TAG <= code <= _LAST_TAG)
    others = [f"U+{code:04X}" for code in codes if not _FIRST_TAG <= code <= _LAST_TAG]
    if len(others) > _MAX_NAMED:
        others[_MAX_NAMED:] = [f"and {len(others) - _MAX_NAMED} more"]
    return " ".join([f"hidden text: {spelled}", *others] if spelled else others)
